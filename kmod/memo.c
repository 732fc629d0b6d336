// SPDX-License-Identifier: GPL-2.0

#include <linux/string.h>

#include "memo.h"

#define NR_ROOTS 2

static_assert(THREAD_SIZE / sizeof(long) <= BIT(MN_STEP_KIND_SHIFT));

static struct mn_step *append(struct mn_memo *memo, enum mn_check_kind kind, u16 offset,
			      unsigned long value)
{
	struct mn_step *step = &memo->steps[memo->nr_steps++];

	*step = (struct mn_step) {
		.value = value,
		.quick = kind == MN_CHECK_WORD ? offset : 1,
		.special = kind == MN_CHECK_WORD ? 0 : kind << MN_STEP_KIND_SHIFT | offset,
		.hint = step - memo->steps,
	};
	return step;
}

/* Forget all stacks. A root expects no return address, so it always branches. */
void mn_memo_reset(struct mn_memo *memo)
{
	memset(memo->branches, 0, sizeof(memo->branches));
	memo->nr_branches = 0;
	memo->nr_steps = 0;
	while (memo->nr_steps < NR_ROOTS)
		append(memo, MN_CHECK_WORD, 1, 0);
}

static bool has_room(const struct mn_memo *memo, const struct mn_trace *trace)
{
	return memo->nr_steps + trace->nr_checks + 2 <= MN_MEMO_STEPS &&
	       memo->nr_branches < ARRAY_SIZE(memo->branches) / 2;
}

/* Add the run that leaves @fork for @word, with the checks from @check to @end. */
static u16 add_run(struct mn_memo *memo, const struct mn_step *fork, unsigned long word,
		   const struct mn_check *check, const struct mn_check *end, unsigned long value)
{
	u16 first = memo->nr_steps;

	append(memo, mn_step_kind(fork), mn_step_offset(fork), word)->fork = fork - memo->steps;
	for (; check < end; check++)
		append(memo, check->kind, check->offset, check->value);
	append(memo, MN_CHECK_END, 0, value);
	memo->nr_branches++;
	return first;
}

/*
 * Remember @value for the stack that was just unwound into @trace. The path
 * down the tree may hold checks that only another stack needed; they do no
 * harm, as all of this stack's own come on the path or behind it.
 */
void mn_memo_learn(struct mn_memo *memo, const struct mn_trace *trace, const unsigned long *base,
		   bool in_interrupt, unsigned long value)
{
	const struct mn_check *check = trace->checks, *end = check + trace->nr_checks;
	struct mn_step *step = &memo->steps[in_interrupt];
	const unsigned long room = trace->end - base;

	if (!trace->nr_checks)
		return;
	if (!object_is_on_stack(base)) {
		memo->irq_begin = trace->begin;
		memo->irq_end = trace->end;
	}
	if (!has_room(memo, trace))
		mn_memo_reset(memo);

	for (; mn_step_kind(step) != MN_CHECK_END; step++) {
		unsigned long word;
		u16 *branch;

		if (mn_step_offset(step) >= room)
			return;
		if (check < end && check->kind == mn_step_kind(step) &&
		    check->offset == mn_step_offset(step))
			check++;
		word = mn_step_read(step, base, room);
		if (word == step->value)
			continue;

		branch = mn_memo_branch(memo, step, word);
		if (!*branch) {
			*branch = add_run(memo, step, word, check, end, value);
			return;
		}
		step = &memo->steps[*branch];
	}
	step->value = value;
}
