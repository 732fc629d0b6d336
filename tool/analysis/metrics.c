// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/metrics.h"
#include "util/alloc.h"

const struct key *dimension_key(enum dimension dimension)
{
	static const char *const names[NR_DIMENSIONS] = {
		[BY_CGROUP] = "cgroup",
		[BY_CACHE] = "cache",
		[BY_SITE] = "site",
	};

	return key_find(names[dimension]);
}

static int compare_pairs(const struct node_pair *a, const struct node_pair *b)
{
	return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static bool has_nodes(const void *item, const void *key)
{
	return !compare_pairs(item, key);
}

static int by_nodes(const void *first, const void *second)
{
	const struct node_pair *const *a = first, *const *b = second;

	return compare_pairs(*a, *b);
}

static void count_by_node(struct metrics *metrics,
			  const struct portion *portion)
{
	const struct node_pair key = { portion->from, portion->to, 0, {} };
	uint64_t hash = hash_mix(hash_mix(0, key.from), key.to);
	struct node_pair *pair;

	pair = hash_find(&metrics->pair_index, hash, has_nodes, &key);
	if (!pair) {
		pair = xzalloc(1, sizeof(*pair));
		*pair = key;
		*array_push(metrics->pairs, metrics->nr_pairs) = pair;
		hash_add(&metrics->pair_index, hash, pair);
	}
	pair->quantities |= BIT(portion->quantity);
	pair->values[portion->quantity] += portion->value;
}

/* rate() misses the first step of a series that does not begin at 0. */
static void prefill(struct metrics *metrics, const struct topology *topology)
{
	size_t count = topology->nr_nodes;

	if (count > MAX_PREFILLED_NODES)
		return;
	for (size_t i = 0; i < count * count; i++) {
		const struct node *from = &topology->nodes[i / count];
		const struct node *to = &topology->nodes[i % count];

		for (enum quantity q = 0; q < NR_QUANTITIES; q++) {
			const struct portion none = { q, from->id, to->id, 0 };

			if (quantity_can_occur(q, from, to))
				count_by_node(metrics, &none);
		}
	}
}

static void count_reason(struct metrics *metrics, const struct row *row,
			 const struct topology *topology)
{
	enum memnode_reason reason = row_reason(row);

	if (reason == MEMNODE_REASON_UNKNOWN &&
	    topology_lacks_memory(topology, row->alloc_node))
		reason = MEMNODE_REASON_NO_LOCAL_MEMORY;
	metrics->remote_by_reason[row->tracker][reason] += row->amount.count;
}

/* An ancestor's counter must not leap when a dead child is folded into it. */
static const char *own_cgroup(const struct owner *owner)
{
	if (owner->flags & MEMNODE_OWNER_F_CGROUP_GONE)
		return NULL;
	return owner->cgroup->path;
}

static void count_by_name(struct metrics *metrics, const struct row *row,
			  const struct portion *portion)
{
	const struct frame *frame = row->origin->frame;
	const char *cgroup = own_cgroup(row_owner(row));
	const char *cache = row_cache(row)->name;
	struct ledger *ledgers = metrics->ledgers;

	if ((metrics->dimensions & BIT(BY_CGROUP)) && cgroup)
		account_add(ledger_account(&ledgers[BY_CGROUP], cgroup, NULL),
			    portion);
	if ((metrics->dimensions & BIT(BY_CACHE)) && cache)
		account_add(ledger_account(&ledgers[BY_CACHE], cache, NULL),
			    portion);
	if ((metrics->dimensions & BIT(BY_SITE)) && frame->site)
		account_add(ledger_account(&ledgers[BY_SITE], frame->site,
					   frame->site_module),
			    portion);
}

static void count_missed(struct metrics *metrics, enum memnode_tracker tracker,
			 const char *cause, uint64_t count)
{
	for (size_t i = 0; i < metrics->nr_missed; i++) {
		struct missed_total *total = &metrics->missed[i];

		if (total->tracker == tracker && !strcmp(total->cause, cause)) {
			total->count += count;
			return;
		}
	}
	*array_push(metrics->missed, metrics->nr_missed) =
		(struct missed_total){ tracker, xstrcopy(cause), count };
}

static void add_missed(struct metrics *metrics, const struct snapshot *snapshot)
{
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		for (const struct cause *cause = known_causes; cause->name;
		     cause++) {
			if (cause->trackers & BIT(i))
				count_missed(metrics, i, cause->name, 0);
		}
	}
	for (size_t i = 0; i < snapshot->nr_missed; i++) {
		const struct missed *missed = &snapshot->missed[i];

		count_missed(metrics, missed->tracker, missed->name,
			     missed->count);
	}
}

static void add_snapshot(struct metrics *metrics,
			 const struct snapshot *snapshot)
{
	metrics->nanoseconds += snapshot->end - snapshot->start;
	metrics->estimated = false;
	prefill(metrics, &snapshot->topology);
	add_missed(metrics, snapshot);

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];
		struct portion portion;

		if (!(metrics->trackers & BIT(row->tracker)) ||
		    !portion_of(row, &portion))
			continue;
		count_by_node(metrics, &portion);
		count_by_name(metrics, row, &portion);
		if (portion.quantity == PAGES_ALLOCATED ||
		    portion.quantity == SLAB_ALLOCATED)
			count_reason(metrics, row, &snapshot->topology);
		if (row->flags & MEMNODE_ROW_F_ESTIMATED)
			metrics->estimated = true;
		if (portion_narrow(row, &snapshot->topology, &portion)) {
			count_by_node(metrics, &portion);
			count_by_name(metrics, row, &portion);
		}
	}

	if (metrics->nr_pairs)
		qsort(metrics->pairs, metrics->nr_pairs,
		      sizeof(struct node_pair *), by_nodes);
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++)
		ledger_rank(&metrics->ledgers[i], metrics->top);
}

static double half_lives(const struct snapshot *snapshot)
{
	return (double)(snapshot->end - snapshot->start) / LEDGER_HALF_LIFE;
}

void metrics_add_standing(struct metrics *metrics,
			  const struct snapshot *snapshot)
{
	add_snapshot(metrics, snapshot);

	/* Months of totals weigh as their average rate, or none could catch up. */
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++)
		ledger_fade(&metrics->ledgers[i],
			    1 / (1 + half_lives(snapshot)));
}

void metrics_add_window(struct metrics *metrics,
			const struct snapshot *snapshot)
{
	for (size_t i = 0; i < metrics->nr_pairs; i++) {
		metrics->pairs[i]->values[PAGES_LIVE] = 0;
		metrics->pairs[i]->values[SLAB_LIVE] = 0;
	}
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++) {
		ledger_clear_levels(&metrics->ledgers[i]);
		ledger_fade(&metrics->ledgers[i], exp2(-half_lives(snapshot)));
	}
	add_snapshot(metrics, snapshot);
}

void metrics_free(struct metrics *metrics)
{
	hash_free(&metrics->pair_index, free);
	free(metrics->pairs);
	for (size_t i = 0; i < metrics->nr_missed; i++)
		free(metrics->missed[i].cause);
	free(metrics->missed);
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++)
		ledger_free(&metrics->ledgers[i]);
}
