// SPDX-License-Identifier: GPL-2.0
/* The messages of ROW_GET. A hold gets the rows that have it in their audience. */

#include "dump.h"

struct row {
	u64 id;
	enum memnode_row_kind kind;
	enum memnode_tracker tracker;
	u32 flags;
	u32 origin;
	u32 home, alloc_node;
	u32 size;
	s64 count, slack;
};

static bool is_for(const struct mn_dump *dump, u16 holds)
{
	return holds & BIT(mn_hold_index(dump->hold));
}

static int put_count_row(const struct mn_dump *dump, const struct row *row)
{
	const u64 bytes = row->count * row->size;
	struct sk_buff *skb = dump->skb;

	if (row->count <= 0 || !(dump->hold->trackers & BIT(row->tracker)))
		return MN_DUMP_SKIP;

	if ((row->id && mn_put_u64(skb, MEMNODE_A_ID, row->id)) ||
	    nla_put_u32(skb, MEMNODE_A_KIND, row->kind) ||
	    nla_put_u32(skb, MEMNODE_A_TRACKER, row->tracker) ||
	    nla_put_u32(skb, MEMNODE_A_FLAGS, row->flags) ||
	    nla_put_u32(skb, MEMNODE_A_HOME, row->home) ||
	    mn_put_u64(skb, MEMNODE_A_COUNT, row->count) ||
	    mn_put_u64(skb, MEMNODE_A_BYTES, bytes) ||
	    mn_put_ref(skb, MEMNODE_A_ORIGIN, MN_ORIGINS, row->origin))
		return -EMSGSIZE;
	if (row->alloc_node != MN_NO_NODE &&
	    nla_put_u32(skb, MEMNODE_A_ALLOC_NODE, row->alloc_node))
		return -EMSGSIZE;
	if (row->tracker != MEMNODE_TRACKER_SLAB)
		return 0;
	return mn_put_u64(skb, MEMNODE_A_BYTES_REQUESTED,
			  bytes - clamp_t(s64, row->slack, 0, bytes));
}

/* What a row takes from its origin, which is in this store. */
static struct row row_of_origin(const struct mn_dump *dump, const struct mn_origin *origin, u32 ref)
{
	const bool overflow = origin->key.flags & MN_ORIGIN_F_OVERFLOW;

	return (struct row) {
		.tracker = origin->key.tracker,
		.flags = mn_origin_row_flags(&origin->key),
		.origin = overflow ? 0 : ref,
		.alloc_node = dump->store->node,
		.size = origin->key.size,
	};
}

static u32 estimated_flag(const struct mn_dump *dump, u32 origin_ref)
{
	const struct mn_origin *origin = mn_deref(MN_ORIGINS, origin_ref);
	const u64 sampled = READ_ONCE(origin->sampled_epoch);

	return sampled && (dump->all_live || sampled >= dump->hold->first_epoch) ?
	       MEMNODE_ROW_F_ESTIMATED : 0;
}

/* Fill in the counts of @row, and note that this hold has them. */
static void read_counts(const struct mn_dump *dump, struct mn_entry *entry, struct mn_row_counts *row_counts,
		       struct row *row)
{
	const s64 count = atomic64_read_acquire(&row_counts->counts.count);

	if (count > row_counts->reported) {
		row_counts->reported = count;
		entry->notes = 0;
	}
	entry->notes |= BIT(mn_hold_index(dump->hold));
	row->id = entry->id;
	row->count = row_counts->reported;
	row->slack = atomic64_read(&row_counts->counts.slack);
}

int mn_put_alloc_row(const struct mn_dump *dump, void *entry)
{
	const struct mn_table *origins = &dump->store->tables[MN_ORIGINS];
	struct mn_origin *origin = entry;
	struct row row;

	if (!is_for(dump, origin->key.holds))
		return MN_DUMP_SKIP;

	row = row_of_origin(dump, origin,
			    mn_ref(dump->store, origin - (struct mn_origin *)origins->entries));
	row.kind = MEMNODE_ROW_ALLOC;
	row.home = origin->key.home;
	read_counts(dump, &origin->entry, &origin->allocated, &row);
	return put_count_row(dump, &row);
}

static bool is_in_window(const struct mn_dump *dump, const struct mn_cohort *cohort)
{
	const struct mn_hold *hold = dump->hold;
	const u64 epoch = cohort->key.epoch;

	/* What no present hold saw allocated has no keys: our own tables, for one. */
	if (dump->all_live && mn_scope_kind(mn_hold_index(hold)) == MN_SCOPE_SYSTEM)
		return mn_holds_since(epoch);
	if (!hold->first_epoch || !is_for(dump, cohort->key.holds))
		return false;
	if (dump->all_live)
		return epoch >= hold->first_epoch;
	return epoch >= (dump->hold_live ? hold->first_epoch : hold->closed_epoch) &&
	       epoch < hold->open_epoch;
}

int mn_put_live_row(const struct mn_dump *dump, void *entry)
{
	const struct mn_cohort *cohort = entry;
	struct row row;

	if (!is_in_window(dump, cohort))
		return MN_DUMP_SKIP;

	row = row_of_origin(dump, mn_origin_of(cohort), cohort->key.origin);
	row.kind = MEMNODE_ROW_LIVE;
	row.flags |= estimated_flag(dump, cohort->key.origin);
	row.home = cohort->key.home;
	row.count = atomic64_read(&cohort->live.count);
	row.slack = atomic64_read(&cohort->live.slack);
	return put_count_row(dump, &row);
}

static int put_freer(const struct mn_dump *dump, const struct mn_outcome_key *key)
{
	struct sk_buff *skb = dump->skb;

	if (nla_put_u32(skb, MEMNODE_A_FREE_NODE, dump->store->node))
		return -EMSGSIZE;
	if (key->alloc_node == dump->store->node || (key->flags & MEMNODE_ROW_F_OVERFLOW))
		return 0;
	return mn_put_ref(skb, MEMNODE_A_FRAME, MN_FRAMES, key->stack) ?:
	       mn_put_ref(skb, MEMNODE_A_OWNER, MN_OWNERS, key->owner) ?:
	       nla_put_u32(skb, MEMNODE_A_CONTEXT, key->context);
}

static int put_series(struct sk_buff *skb, const struct mn_series *series)
{
	const u32 first = READ_ONCE(series->first), last = READ_ONCE(series->last);
	const u64 time = ktime_get_coarse_ns();
	const u32 now = jiffies;

	if (!first || !last)
		return 0;
	return mn_put_u64(skb, MEMNODE_A_FIRST_TIME, time - jiffies64_to_nsecs(now - first)) ?:
	       mn_put_u64(skb, MEMNODE_A_LAST_TIME, time - jiffies64_to_nsecs(now - last));
}

static int put_move(struct sk_buff *skb, const struct mn_outcome_key *key)
{
	return nla_put_u32(skb, MEMNODE_A_TO_NODE, key->to_node) ?:
	       nla_put_u32(skb, MEMNODE_A_MOVE_CAUSE, key->move_cause) ?:
	       mn_put_ref(skb, MEMNODE_A_OWNER, MN_OWNERS, key->owner);
}

int mn_put_outcome_row(const struct mn_dump *dump, void *entry)
{
	struct mn_outcome *outcome = entry;
	const struct mn_outcome_key *key = &outcome->key;
	struct row row = {
		.kind = key->kind,
		.tracker = key->tracker,
		.flags = key->flags,
		.origin = key->origin,
		.home = key->home,
		.alloc_node = key->alloc_node,
		.size = key->size,
	};
	int result;

	if (!is_for(dump, key->holds))
		return MN_DUMP_SKIP;
	read_counts(dump, &outcome->entry, &outcome->row_counts, &row);
	if (key->origin)
		row.flags |= estimated_flag(dump, key->origin);

	result = put_count_row(dump, &row);
	if (result)
		return result;
	if (key->kind == MEMNODE_ROW_MOVE)
		return put_move(dump->skb, key);
	return put_freer(dump, key) ?: put_series(dump->skb, &outcome->series);
}
