// SPDX-License-Identifier: GPL-2.0

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/smp.h>
#include <linux/topology.h>

#include "budget.h"
#include "lane.h"
#include "quick.h"

#define NESTED_SLOTS 2

/* Interrupts come on again between batches, unless a lane fills as fast as it drains. */
#define FLUSH_BATCH	128
#define MAX_BATCHES	(2 * (MN_NR_SLOT_SETS << MN_SLOT_BITS) / FLUSH_BATCH)

struct cpu_state {
	struct mn_main_lane main;
	struct mn_lane nested;
	struct mn_slot nested_slots[MN_NR_SLOT_SETS][NESTED_SLOTS];
	bool flushed;
};

/* kmalloc rounds up to these. With one client's access rows, a CPU comes to 1 MiB. */
static_assert(sizeof(struct cpu_state) <= SZ_512K);
static_assert(sizeof(struct mn_memo) <= SZ_256K);

/* The lane that the next probe on a CPU gets. */
DEFINE_PER_CPU(struct mn_lane *, mn_idle_lane);
DEFINE_PER_CPU(struct mn_quick, mn_quick);
static DEFINE_PER_CPU(struct cpu_state *, cpu_states);

/* Both change under the CPU hotplug lock. */
static struct mn_config current_config;
static enum cpuhp_state hotplug_state;

/* Add the counts of @slot to the store. */
void mn_slot_flush(const struct mn_slot *slot)
{
	const s64 sign = slot->is_free ? -1 : 1;
	unsigned long older = slot->older;
	unsigned int hold;

	if (slot->counts)
		mn_counts_add(slot->counts, slot->count, slot->slack);
	if (slot->cohort)
		mn_counts_add(&slot->cohort->live, sign * slot->count, sign * slot->slack);
	if (slot->cause != MN_NOT_MISSED)
		mn_miss(slot->tracker, slot->cause, slot->count);
	for_each_set_bit(hold, &older, MN_MAX_HOLDS)
		mn_miss_older(slot->tracker, hold, slot->count);
}

/* Blank one of two slots: an empty one, or else each in turn. */
struct mn_slot *mn_slot_evict(struct mn_lane *lane, struct mn_slot *one, struct mn_slot *other)
{
	struct mn_slot *slot = one;
	u32 next;

	if (one->key[0] != MN_SLOT_EMPTY &&
	    (other->key[0] == MN_SLOT_EMPTY || lane->evictions++ % 2))
		slot = other;
	if (slot->key[0] != MN_SLOT_EMPTY && mn_quick_is_busy())
		slot = &lane->spare;

	if (slot->key[0] == MN_SLOT_EMPTY) {
		next = lane->filled;
		lane->filled = (void *)slot - (void *)lane;
	} else {
		next = slot->next;
		mn_slot_flush(slot);
	}
	*slot = (struct mn_slot) { .next = next, .cause = MN_NOT_MISSED };
	return slot;
}

/* Returns whether the lane is empty now. */
static bool flush_slots(struct mn_lane *lane, unsigned int limit)
{
	while (lane->filled && limit--) {
		struct mn_slot *slot = (void *)lane + lane->filled;

		mn_slot_flush(slot);
		slot->key[0] = MN_SLOT_EMPTY;
		lane->filled = slot->next;
	}
	lane->seen.task = NULL;
	lane->seen.plain_freer = NULL;
	return !lane->filled;
}

/* Move the lane's counts into the store, and drop every pointer to it. */
void mn_lane_flush(struct mn_lane *lane)
{
	flush_slots(lane, UINT_MAX);
}

static void apply_config(struct mn_lane *lane)
{
	const struct mn_config *config = &current_config;
	enum memnode_context context;

	lane->config = *config;
	for (context = 0; context < ARRAY_SIZE(lane->actors); context++)
		lane->actors[context] = (union mn_actor) {
			.audience = config->all_holds & ~config->scoped,
			.context = context,
		};
}

struct flush {
	unsigned int limit;
	bool forget_stacks;
	bool again;
};

/* In an IPI, so only a quick probe can be running; but an NMI may bring another. */
static void flush_this_cpu(void *data)
{
	struct cpu_state *state = __this_cpu_read(cpu_states);
	struct flush *flush = data;

	if (!state)
		return;
	if (mn_quick_is_busy()) {
		WRITE_ONCE(flush->again, true);
		return;
	}
	mn_quick_disarm();

	__this_cpu_write(mn_idle_lane, &state->nested);
	barrier();
	if (!flush_slots(&state->main.lane, flush->limit)) {
		barrier();
		__this_cpu_write(mn_idle_lane, &state->main.lane);
		WRITE_ONCE(flush->again, true);
		return;
	}
	state->flushed = true;
	if (!(state->main.lane.config.keys[MEMNODE_TRACKER_PAGES] & MEMNODE_KEY_REASON))
		mn_numa_events_read(&state->main.lane.numa_events);
	apply_config(&state->main.lane);
	if (flush->forget_stacks)
		mn_memo_reset(state->main.lane.memo);

	state->main.lane.nested = NULL;
	barrier();
	__this_cpu_write(mn_idle_lane, &state->main.lane);
	barrier();
	apply_config(&state->nested);
	barrier();
	state->main.lane.nested = &state->nested;
}

static bool needs_flush(int cpu, void *data)
{
	const struct cpu_state *state = per_cpu(cpu_states, cpu);

	return !state || !state->flushed;
}

static void flush_all(const struct mn_config *config, bool forget_stacks)
{
	struct flush flush = { .forget_stacks = forget_stacks };
	unsigned int cpu, batches = 0;

	cpus_read_lock();
	if (config)
		current_config = *config;
	for_each_online_cpu(cpu)
		if (per_cpu(cpu_states, cpu))
			per_cpu(cpu_states, cpu)->flushed = false;
	do {
		flush.limit = batches++ < MAX_BATCHES ? FLUSH_BATCH : UINT_MAX;
		flush.again = false;
		on_each_cpu_cond(needs_flush, flush_this_cpu, &flush, true);
		cond_resched();
	} while (flush.again);
	cpus_read_unlock();
}

/* Wait for the probes that are running, and bring the store up to date. */
void mn_lanes_flush(void)
{
	flush_all(NULL, false);
}

/* Flush, and on each CPU in the same step start to follow @config. */
void mn_lanes_configure(const struct mn_config *config)
{
	flush_all(config, false);
}

/* Flush, and forget return addresses, because some code is going away. */
void mn_lanes_forget_stacks(void)
{
	flush_all(NULL, true);
}

static void init_lane(struct mn_lane *lane, struct mn_slot *slots, unsigned int slots_per_set)
{
	unsigned int i;

	for (i = 0; i < MN_NR_SLOT_SETS * slots_per_set; i++)
		slots[i].key[0] = MN_SLOT_EMPTY;
	for (i = 0; i < MN_NR_SLOT_SETS; i++)
		lane->slots[i] = &slots[i * slots_per_set];
	lane->spare.key[0] = MN_SLOT_EMPTY;
	lane->slot_mask = slots_per_set - 1;
	lane->merger.random = get_random_u64();
}

static void place_lane(struct mn_lane *lane, struct mn_store *store)
{
	lane->store = store;
	lane->node = store->node;
	apply_config(lane);
}

static struct cpu_state *create_state(int node)
{
	struct cpu_state *state = mn_zalloc(MN_BUDGET_CPUS, sizeof(*state), node);

	if (!state)
		return NULL;
	state->main.lane.memo = mn_zalloc(MN_BUDGET_CPUS, sizeof(struct mn_memo), node);
	if (!state->main.lane.memo) {
		mn_free(MN_BUDGET_CPUS, state, sizeof(*state));
		return NULL;
	}
	mn_memo_reset(state->main.lane.memo);
	init_lane(&state->main.lane, (struct mn_slot *)state->main.slots, 1 << MN_SLOT_BITS);
	init_lane(&state->nested, (struct mn_slot *)state->nested_slots, NESTED_SLOTS);
	state->main.lane.nested = &state->nested;
	state->nested.write_through = true;
	return state;
}

static void destroy_state(unsigned int cpu)
{
	struct cpu_state *state = per_cpu(cpu_states, cpu);

	if (!state)
		return;
	per_cpu(mn_idle_lane, cpu) = NULL;
	per_cpu(mn_quick, cpu) = (struct mn_quick) {};
	per_cpu(cpu_states, cpu) = NULL;
	mn_free(MN_BUDGET_CPUS, state->main.lane.memo, sizeof(struct mn_memo));
	mn_free(MN_BUDGET_CPUS, state, sizeof(*state));
}

static int equip_cpu(unsigned int cpu)
{
	struct mn_store *store = mn_store_create(cpu_to_node(cpu));
	struct cpu_state *state = store ? create_state(store->node) : NULL;

	if (!state)
		return -ENOMEM;
	place_lane(&state->main.lane, store);
	place_lane(&state->nested, store);
	per_cpu(cpu_states, cpu) = state;
	per_cpu(mn_idle_lane, cpu) = &state->main.lane;
	return 0;
}

/* A CPU comes up with or without a lane; without, its events count as missed. */
static int cpu_coming(unsigned int cpu)
{
	equip_cpu(cpu);
	return 0;
}

static int cpu_gone(unsigned int cpu)
{
	struct cpu_state *state = per_cpu(cpu_states, cpu);

	if (state)
		mn_lane_flush(&state->main.lane);
	destroy_state(cpu);
	return 0;
}

static int equip_online_cpus(void)
{
	unsigned int cpu;
	int err;

	for_each_online_cpu(cpu) {
		err = signal_pending(current) ? -EINTR : equip_cpu(cpu);
		if (err)
			return err;
	}
	err = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, "memnode:prepare",
						   cpu_coming, cpu_gone);
	hotplug_state = max(err, 0);
	return min(err, 0);
}

/* Make the lanes and the stores. No probe may be attached yet. */
int mn_lanes_start(void)
{
	int err;

	cpus_read_lock();
	err = equip_online_cpus();
	cpus_read_unlock();
	if (err)
		mn_lanes_stop();
	return err;
}

/* Free the lanes and the stores. No probe may be running any more. */
void mn_lanes_stop(void)
{
	unsigned int cpu;

	if (hotplug_state)
		cpuhp_remove_state_nocalls(hotplug_state);
	hotplug_state = 0;

	for_each_possible_cpu(cpu)
		destroy_state(cpu);
	mn_stores_destroy();
}
