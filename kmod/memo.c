// SPDX-License-Identifier: GPL-2.0

#include <linux/string.h>

#include "memo.h"

#define NR_ROOTS 2

static_assert(THREAD_SIZE / sizeof(long) <= BIT(MN_STEP_KIND_SHIFT));

static struct mn_step *append_step(struct mn_stack_cache *cache, enum mn_check_kind kind, u16 offset,
			      unsigned long value)
{
	struct mn_step *step = &cache->steps[cache->nr_steps++];

	*step = (struct mn_step) {
		.value = value,
		.fast_offset = kind == MN_CHECK_WORD ? offset : 1,
		.special = kind == MN_CHECK_WORD ? 0 : kind << MN_STEP_KIND_SHIFT | offset,
		.hint = step - cache->steps,
	};
	return step;
}

/* Forget all stacks. A root expects no return address, so it always branches. */
void mn_stack_cache_reset(struct mn_stack_cache *cache)
{
	memset(cache->branches, 0, sizeof(cache->branches));
	cache->nr_branches = 0;
	cache->nr_steps = 0;
	while (cache->nr_steps < NR_ROOTS)
		append_step(cache, MN_CHECK_WORD, 1, 0);
}

static bool has_room(const struct mn_stack_cache *cache, const struct mn_trace *trace)
{
	return cache->nr_steps + trace->nr_checks + 2 <= MN_STACK_CACHE_STEPS &&
	       cache->nr_branches < ARRAY_SIZE(cache->branches) / 2;
}

/* Add the run that leaves @fork for @word, with the checks from @check to @end. */
static u16 add_run(struct mn_stack_cache *cache, const struct mn_step *fork, unsigned long word,
		   const struct mn_check *check, const struct mn_check *end, unsigned long value)
{
	u16 first = cache->nr_steps;

	append_step(cache, mn_step_kind(fork), mn_step_offset(fork), word)->fork = fork - cache->steps;
	for (; check < end; check++)
		append_step(cache, check->kind, check->offset, check->value);
	append_step(cache, MN_CHECK_END, 0, value);
	cache->nr_branches++;
	return first;
}

/*
 * Remember @value for the stack that was just unwound into @trace. The path
 * down the tree may hold checks that only another stack needed; they do no
 * harm, as all of this stack's own come on the path or behind it.
 */
void mn_stack_cache_add(struct mn_stack_cache *cache, const struct mn_trace *trace, const unsigned long *base,
		   bool in_interrupt, unsigned long value)
{
	const struct mn_check *check = trace->checks, *end = check + trace->nr_checks;
	struct mn_step *step = &cache->steps[in_interrupt];
	const unsigned long room = trace->end - base;

	if (!trace->nr_checks)
		return;
	if (!object_is_on_stack(base)) {
		cache->irq_begin = trace->begin;
		cache->irq_end = trace->end;
	}
	if (!has_room(cache, trace))
		mn_stack_cache_reset(cache);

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

		branch = mn_step_branch(cache, step, word);
		if (!*branch) {
			*branch = add_run(cache, step, word, check, end, value);
			return;
		}
		step = &cache->steps[*branch];
	}
	step->value = value;
}
