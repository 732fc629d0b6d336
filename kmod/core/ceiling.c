// SPDX-License-Identifier: GPL-2.0
/* Keeps each CPU's credit, and picks the events to record when that has run out. */

#include <linux/random.h>

#include "core/ceiling.h"
#include "core/missed.h"
#include "lib/random.h"

/* One in 24 leaves a row of 100,000 a standard error of 1.5%. */
#define MAX_LEVEL	4

/* Credit is kept for this long, to pay for a burst. */
#define SAVINGS_NS	(250 * NSEC_PER_MSEC)
/* Each debt of this many nanoseconds' earnings raises the level by one. */
#define DEBT_STEP_NS	(16 * NSEC_PER_MSEC)

/* The clock is slow to read. This is odd, so that it seldom keeps step with a load. */
#define EVENTS_PER_TIMING 7

/* A longer time is that of an NMI or of a hypervisor, and not of the probe. */
#define MAX_EVENT_NS	(50 * NSEC_PER_USEC)
/* What a row that may be new costs later on: its free's row, collection, and a client. */
#define ROW_NS		(4 * NSEC_PER_USEC)

DEFINE_PER_CPU(struct mn_ceiling, mn_ceilings[MN_NR_TRACKERS]);

/* By tracker, the last epoch in which any CPU has begun to sample, or 0. */
static u64 reached_in[MN_NR_TRACKERS] __read_mostly;

/* Before @cpu gets its buffer. */
void mn_ceiling_init(unsigned int cpu)
{
	enum memnode_tracker tracker;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		struct mn_ceiling *state = per_cpu_ptr(&mn_ceilings[tracker], cpu);

		*state = (struct mn_ceiling) {
			.random = get_random_u64(),
			.recorded = state->recorded,
		};
	}
}

/* For new stores. */
void mn_ceiling_reset(void)
{
	memset(reached_in, 0, sizeof(reached_in));
}

bool mn_ceiling_was_reached(enum memnode_tracker tracker, u64 since_epoch)
{
	return READ_ONCE(reached_in[tracker]) >= max(since_epoch, 1ULL);
}

/* Since the module was loaded. */
u64 mn_ceiling_recorded(enum memnode_tracker tracker)
{
	unsigned int cpu;
	u64 total = 0;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(mn_ceilings[tracker].recorded, cpu));
	return total;
}

static void note_reached(enum memnode_tracker tracker, u64 epoch)
{
	u64 old = READ_ONCE(reached_in[tracker]);

	while (old < epoch && !try_cmpxchg(&reached_in[tracker], &old, epoch))
		;
}

static s64 earnings(u64 nanoseconds, u16 ceiling)
{
	return nanoseconds * ceiling / MEMNODE_MAX_OVERHEAD;
}

static void count_passed_over(enum memnode_tracker tracker, const struct mn_ceiling *state)
{
	if (state->drawn)
		mn_miss(tracker, MN_SAMPLED_OUT, state->drawn - state->skip);
}

/* Settle the credit, and return the level that it allows. */
static noinline u8 settle(struct mn_ceiling *state, u16 ceiling)
{
	const s64 step = earnings(DEBT_STEP_NS, ceiling);
	const u64 now = local_clock();
	/* An object's free will cost about as much again. */
	const u64 cost = 2 * EVENTS_PER_TIMING * min_t(u64, now - state->started, MAX_EVENT_NS);
	const u64 elapsed = min_t(u64, now - state->earned_at, 2 * SAVINGS_NS);
	u8 level = 0;

	state->credit = clamp_t(s64, state->credit + earnings(elapsed, ceiling) - cost,
				-MAX_LEVEL * step, earnings(SAVINGS_NS, ceiling));
	state->earned_at = now;
	while (state->credit < -level * step)
		level++;
	return level;
}

/**
 * mn_ceiling_charge() - pay for the event that has just been recorded, and pick the next
 * @tracker: whose it is
 * @ceiling: as MEMNODE_A_OVERHEAD
 * @epoch: the current one
 */
void mn_ceiling_charge(enum memnode_tracker tracker, u16 ceiling, u64 epoch)
{
	struct mn_ceiling *state = this_cpu_ptr(&mn_ceilings[tracker]);
	unsigned int place;

	count_passed_over(tracker, state);
	WRITE_ONCE(state->recorded, state->recorded + 1);
	if (!state->untimed--) {
		state->untimed = EVENTS_PER_TIMING - 1;
		state->level = settle(state, ceiling);
		state->extra_weight = mn_weight_of(state->level) - 1;
		if (state->level)
			note_reached(tracker, epoch);
	}
	place = mn_random_below(&state->random, state->extra_weight + 1);
	state->drawn = state->rest + place;
	state->skip = state->drawn;
	state->rest = state->extra_weight - place;
}

void mn_ceiling_charge_row(enum memnode_tracker tracker)
{
	__this_cpu_sub(mn_ceilings[tracker].credit, ROW_NS);
}

/* At a flush: the next event is recorded, under whatever ceiling then holds. */
void mn_ceiling_restart(void)
{
	enum memnode_tracker tracker;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		struct mn_ceiling *state = this_cpu_ptr(&mn_ceilings[tracker]);

		count_passed_over(tracker, state);
		state->skip = 0;
		state->drawn = 0;
		state->level = 0;
		state->extra_weight = 0;
		state->rest = 0;
		state->untimed = 0;
	}
}
