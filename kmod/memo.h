/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A memo of the stacks that one CPU has unwound, which knows them again for a
 * few instructions a frame. It is a radix tree of their checks (unwind.h): a
 * run of steps lies in order, and where a step's word has another value, a
 * hash of the two leads to the run that goes on from there.
 *
 * The caller keeps interrupts off and does not re-enter.
 */
#ifndef MN_MEMO_H
#define MN_MEMO_H

#include <linux/hash.h>
#include <linux/sched/task_stack.h>

#include "unwind.h"

#define MN_MEMO_STEPS		15000
#define MN_MEMO_BRANCH_BITS	13

/**
 * struct mn_step - a check in the tree
 * @value: what is expected; at MN_CHECK_END, the caller's, and no kernel address
 * @quick: @offset for MN_CHECK_WORD. For other kinds it is 1, where the base's
 *	return address cannot equal @value, so the inner loop need not test @kind.
 * @offset: as in struct mn_check
 * @kind: likewise
 * @fork: in the first step of a run, the index of the step that it stands in for
 */
struct mn_step {
	unsigned long value;
	u16 quick;
	u16 offset;
	u16 kind;
	u16 fork;
};

struct mn_memo {
	const unsigned long *irq_begin, *irq_end;
	unsigned int nr_steps, nr_branches;
	u16 branches[1 << MN_MEMO_BRANCH_BITS];
	struct mn_step steps[MN_MEMO_STEPS];	/* the first two are the roots */
};

void mn_memo_reset(struct mn_memo *memo);
void mn_memo_learn(struct mn_memo *memo, const struct mn_trace *trace, const unsigned long *base,
		   bool in_interrupt, unsigned long value);

/* Words from @base to the end of its stack; 0 on a stack that is not known. */
static __always_inline unsigned long mn_memo_room(const struct mn_memo *memo,
						  const unsigned long *base)
{
	unsigned long used = (unsigned long)base - (unsigned long)task_stack_page(current);

	if (likely(used < THREAD_SIZE))
		return (THREAD_SIZE - used) / sizeof(long);
	return base >= memo->irq_begin && base < memo->irq_end ? memo->irq_end - base : 0;
}

/* What @step finds on this stack, whose offset the caller has checked. */
static __always_inline unsigned long mn_step_read(const struct mn_step *step,
						  const unsigned long *base, unsigned long room)
{
	if (step->kind == MN_CHECK_TOP)
		return READ_ONCE_NOCHECK(base[room - step->offset]);
	if (step->kind == MN_CHECK_LINK)
		return READ_ONCE_NOCHECK(base[step->offset]) - (unsigned long)base;
	return READ_ONCE_NOCHECK(base[step->offset]);
}

/* The branch that leaves @step for @word, or the empty one in which to put it. */
static __always_inline u16 *mn_memo_branch(struct mn_memo *memo, const struct mn_step *step,
					   unsigned long word)
{
	const unsigned int fork = step - memo->steps;
	u32 at = hash_64(word + fork, MN_MEMO_BRANCH_BITS);

	for (;; at = (at + 1) % ARRAY_SIZE(memo->branches)) {
		const struct mn_step *first = &memo->steps[memo->branches[at]];

		if (!memo->branches[at] || (first->value == word && first->fork == fork))
			return &memo->branches[at];
	}
}

/* The value learnt for the stack above @base, or NULL. */
static __always_inline const unsigned long *mn_memo_find(struct mn_memo *memo,
							 const unsigned long *base,
							 bool in_interrupt)
{
	const struct mn_step *step = &memo->steps[in_interrupt];
	const unsigned long room = mn_memo_room(memo, base);

	for (; likely(step->quick < room); step++) {
		unsigned long word = READ_ONCE_NOCHECK(base[step->quick]);
		u16 branch;

		if (likely(word == step->value))
			continue;
		if (step->kind != MN_CHECK_WORD) {
			if (step->kind == MN_CHECK_END)
				return &step->value;
			if (step->offset >= room)
				break;
			word = mn_step_read(step, base, room);
			if (word == step->value)
				continue;
		}
		branch = *mn_memo_branch(memo, step, word);
		if (!branch)
			break;
		step = &memo->steps[branch];
	}
	return NULL;
}

#endif
