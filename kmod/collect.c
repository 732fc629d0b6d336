// SPDX-License-Identifier: GPL-2.0
/*
 * Frees the origins and names that nothing refers to, while probes go on.
 *
 * A probe gets a ref by a lookup, from its lane, or from an entry that has it.
 * Unlinking the candidates and then flushing ends the first two ways, so a
 * second search for references is final.
 */

#include "collect.h"
#include "hold.h"
#include "sampler.h"
#include "stack.h"
#include "symbol.h"

static void rescue_parts(enum mn_table_type type, const void *entry);

/* The chains of frames and cgroups are followed here, so that the recursion is shallow. */
static void rescue(enum mn_table_type type, u32 ref)
{
	while (ref) {
		struct mn_entry *entry = mn_deref(type, ref);

		if (!entry->unused)
			return;
		entry->unused = false;
		if (type == MN_FRAMES) {
			ref = container_of(entry, struct mn_frame, entry)->key.caller;
		} else if (type == MN_CGROUPS) {
			ref = container_of(entry, struct mn_cgroup, entry)->body.parent;
		} else {
			rescue_parts(type, entry);
			return;
		}
	}
}

static void rescue_parts(enum mn_table_type type, const void *entry)
{
	const struct mn_outcome *outcome = entry;
	const struct mn_origin *origin = entry;

	switch (type) {
	case MN_FRAMES:
		rescue(MN_FRAMES, ((const struct mn_frame *)entry)->key.caller);
		break;
	case MN_OWNERS:
		rescue(MN_CGROUPS, ((const struct mn_owner *)entry)->key.cgroup);
		break;
	case MN_CGROUPS:
		rescue(MN_CGROUPS, ((const struct mn_cgroup *)entry)->body.parent);
		break;
	case MN_ORIGINS:
		rescue(MN_FRAMES, origin->key.stack);
		rescue(MN_OWNERS, origin->key.owner);
		rescue(MN_USER_SITES, origin->key.user_site);
		rescue(MN_CACHES, origin->key.cache);
		break;
	case MN_COHORTS:
		rescue(MN_ORIGINS, ((const struct mn_cohort *)entry)->key.origin);
		break;
	case MN_OUTCOMES:
		rescue(MN_ORIGINS, outcome->key.origin);
		rescue(MN_FRAMES, outcome->key.stack);
		rescue(MN_OWNERS, outcome->key.owner);
		break;
	default:
		break;
	}
}

/* A row may be changing, so this may be half of one ref and half of another. */
static void rescue_unsteady(enum mn_table_type type, u32 ref)
{
	const struct mn_store *store = mn_store_from(mn_ref_node(ref));

	if (store && store->node == mn_ref_node(ref) &&
	    mn_ref_index(ref) <= mn_table_top(&store->tables[type]))
		rescue(type, ref);
}

static void rescue_sampled(const struct mn_topk *topk)
{
	u32 i;

	for (i = 0; topk && i < topk->nr_rows; i++) {
		const struct mn_access_key *key = &topk->rows[i].key;

		rescue_unsteady(MN_OWNERS, READ_ONCE(key->owner));
		rescue_unsteady(MN_ORIGINS, READ_ONCE(key->origin));
		rescue_unsteady(MN_CACHES, READ_ONCE(key->cache));
	}
	cond_resched();
}

static void rescue_all(void)
{
	const struct mn_entry *entry;
	enum mn_table_type type;
	unsigned int hold, cpu;
	struct mn_walk walk;

	for (type = 0; type < MN_NR_TABLES; type++)
		mn_for_each_entry(entry, walk, type)
			if (!entry->unused)
				rescue_parts(type, entry);

	for (hold = 0; hold < MN_MAX_HOLDS; hold++) {
		if (!mn_samplers[hold].source)
			continue;
		for_each_possible_cpu(cpu) {
			rescue_sampled(mn_sampler_rows(hold, cpu, false));
			rescue_sampled(mn_sampler_rows(hold, cpu, true));
		}
	}
}

static void pick(enum mn_table_type type)
{
	struct mn_entry *entry;
	struct mn_walk walk;

	mn_for_each_entry(entry, walk, type)
		entry->unused = entry->id < mn_holds_mark() &&
				(type != MN_ORIGINS ||
				 !container_of(entry, struct mn_origin, entry)->key.holds);
}

static void visit_picked(void (*act)(struct mn_table *table, u32 index))
{
	const struct mn_entry *entry;
	enum mn_table_type type;
	struct mn_walk walk;

	for (type = 0; type <= MN_ORIGINS; type++)
		mn_for_each_entry(entry, walk, type)
			if (entry->unused)
				act(walk.table, walk.index);
}

/* Stacks are also held by the memos, and by bulk calls that have not returned yet. */
static void forget_stacks(void)
{
	mn_cpubufs_forget_stacks();
	WRITE_ONCE(mn_frames_generation, mn_frames_generation + 1);
}

void mn_gc_unreferenced(bool frames_too)
{
	enum mn_table_type type;

	for (type = 0; type <= MN_ORIGINS; type++)
		if (type != MN_FRAMES || frames_too)
			pick(type);
	rescue_all();
	visit_picked(mn_table_unlink);

	if (frames_too)
		forget_stacks();
	mn_cpubufs_flush();
	rescue_all();
	visit_picked(mn_table_release);

	/* The lanes remember what found no room, and are to try again. */
	if (!frames_too) {
		mn_cpubufs_flush();
		return;
	}
	mn_cpubufs_forget_stacks();
	mn_symbols_prune();
}
