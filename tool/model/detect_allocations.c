// SPDX-License-Identifier: GPL-2.0
/* The evidence in allocations, frees and moves. */
#include <sys/param.h>

#include "model/evidence.h"
#include "util/tally.h"

static struct clue clue_of(const struct row *row, int from, int to)
{
	return (struct clue){
		.count = row->amount.count,
		.bytes = row->amount.bytes,
		.culprit = {
			.from = { .node = from,
				  .function = row_allocator(row),
				  .comm = row->origin->owner->comm },
			.to = { .node = to },
			.memory = cache_heading(row->origin->cache),
		},
		.names = { row->origin->cache->name, row->origin->frame->site },
	};
}

/*
 * RCU and pools free for no consumer. Memory that is at home where it is freed
 * was placed for its consumer, or has followed it.
 */
static bool is_handoff(const struct row *row)
{
	return row_is_cross_node(row) && row->home != row->free_node &&
	       !(row->flags &
		 (MEMNODE_ROW_F_DEFERRED | MEMNODE_ROW_F_POOL_FLUSH));
}

static bool is_same_process(const struct owner *a, const struct owner *b)
{
	return a->pid.type && values_equal(a->pid, b->pid) &&
	       values_equal(a->start_time, b->start_time);
}

void detect_handoff(struct evidence *evidence, const struct report *report,
		    const struct section *section)
{
	evidence->total = section->summary.freed.count;
	for_each_row(row, report->snapshot) {
		struct clue clue;

		if (row->access || !is_handoff(row) ||
		    !section_counts(report, section, row))
			continue;
		clue = clue_of(row, row->alloc_node, row->free_node);
		/* Both ends by their kernel sites, as the freer has no other. */
		clue.culprit.from.function = row->origin->frame->site;
		clue.culprit.to.function = row->free_frame->site;
		clue.culprit.to.comm = row->free_owner->comm;
		clue.culprit.same_process = is_same_process(row->origin->owner,
							    row->free_owner);
		evidence_add(evidence, &clue);
	}
}

/* An overflow row has lost its reason, which is not to have an unknown one. */
static bool is_remote_because(const struct report *report,
			      const struct row *row, enum memnode_reason reason)
{
	return !row->access && row->kind == MEMNODE_ROW_ALLOC &&
	       row_is_remote(row) && row->origin->reason == reason &&
	       !topology_lacks_memory(&report->snapshot->topology,
				      row->alloc_node);
}

static struct node_set full_nodes(const struct report *report)
{
	struct node_set full = {};

	for_each_row(row, report->snapshot) {
		if (row->tracker == MEMNODE_TRACKER_PAGES &&
		    is_remote_because(report, row, MEMNODE_REASON_ACCIDENT))
			node_set_add(&full, row->alloc_node);
	}
	return full;
}

static void detect_remote(struct evidence *evidence,
			  const struct report *report,
			  const struct section *section,
			  enum memnode_reason reason)
{
	struct node_set full = {};

	/* Objects also go remote for want of a local page. */
	if (section->tracker == MEMNODE_TRACKER_SLAB)
		full = full_nodes(report);

	evidence->total = section->summary.allocated.count;
	for_each_row(row, report->snapshot) {
		struct clue clue;

		if (!is_remote_because(report, row, reason) ||
		    !section_counts(report, section, row))
			continue;
		clue = clue_of(row, row->alloc_node, row->home);
		clue.hedged = reason == MEMNODE_REASON_UNKNOWN ||
			      node_set_has(&full, row->alloc_node);
		evidence_add(evidence, &clue);
	}
}

void detect_accident(struct evidence *evidence, const struct report *report,
		     const struct section *section)
{
	detect_remote(evidence, report, section, MEMNODE_REASON_ACCIDENT);
}

void detect_unexplained(struct evidence *evidence, const struct report *report,
			const struct section *section)
{
	detect_remote(evidence, report, section, MEMNODE_REASON_UNKNOWN);
}

static bool is_move(const struct report *report, const struct section *section,
		    const struct row *row)
{
	return row->kind == MEMNODE_ROW_MOVE && !row_is_local_move(row) &&
	       section_counts(report, section, row);
}

/* Pages of another origin or allocating node are other pages. */
static struct tally_key route(const struct row *row, int from, int to)
{
	return TALLY_KEY((uintptr_t)row->origin, (uint64_t)row->alloc_node,
			 (uint64_t)from, (uint64_t)to);
}

/* Local pages cannot move to the node that allocated them unless they left. */
static bool must_have_returned(const struct row *row)
{
	return row->origin->record.described && !row->origin->reason &&
	       (row->alloc_node == row->home ||
		row->alloc_node == row->to_node);
}

static void add_round_trips(struct evidence *evidence, const struct row *row,
			    const struct hash_table *routes)
{
	int from = row->home, to = row->to_node;
	uint64_t there = tally_get(routes, route(row, from, to));
	uint64_t back = tally_get(routes, route(row, to, from));
	struct clue clue = clue_of(row, MIN(from, to), MAX(from, to));

	if (there > back) {
		double undone = (double)back / (double)there;

		clue.count = (uint64_t)((double)clue.count * undone + 0.5);
		clue.bytes = (uint64_t)((double)clue.bytes * undone + 0.5);
	}
	clue.hedged = !must_have_returned(row);
	if (clue.count)
		evidence_add(evidence, &clue);
}

void detect_ping_pong(struct evidence *evidence, const struct report *report,
		      const struct section *section)
{
	struct hash_table routes = {};

	evidence->total = section->summary.moved.count;
	for_each_row(row, report->snapshot) {
		if (is_move(report, section, row))
			tally_add(&routes, route(row, row->home, row->to_node),
				  row->amount.count);
	}
	for_each_row(row, report->snapshot) {
		if (is_move(report, section, row))
			add_round_trips(evidence, row, &routes);
	}
	tally_free(&routes);
}
