// SPDX-License-Identifier: GPL-2.0
/*
 * Finds or creates the rows for allocations, frees and moves. When a table is full, the
 * event goes to an overflow row, which has only the nodes.
 */

#include "core/count.h"
#include "core/holds.h"
#include "core/stack/stack.h"

/* In place of the freer, in the key of a slot that counts weight. No actor has this value. */
#define NOT_A_FREER U64_MAX

static u32 intern_cohort(struct mn_store *store, struct mn_cohort_key key, u32 quota)
{
	return key.origin == MN_REF_FULL ? MN_REF_FULL : mn_intern(store, MN_COHORTS, &key, quota);
}

/* The overflow cohort that takes the place of @cohort, whose origin would have been @full. */
static u32 overflow_cohort(struct mn_store *store, const struct mn_origin_key *full,
			   struct mn_cohort_key cohort)
{
	const struct mn_origin_key key = {
		.size = full->size,
		.holds = cohort.holds,
		.home = full->home,
		.tracker = full->tracker,
		.reason = full->reason,
		.flags = MN_ORIGIN_F_OVERFLOW,
	};

	cohort.origin = mn_intern(store, MN_ORIGINS, &key, MN_QUOTA_OVERFLOW);
	return intern_cohort(store, cohort, MN_QUOTA_OVERFLOW);
}

static bool is_complete(const struct mn_origin_key *key)
{
	return key->stack != MN_REF_FULL && key->owner != MN_REF_FULL &&
	       key->user_site != MN_REF_FULL && key->cache != MN_REF_FULL;
}

/* Make the blank @slot count allocations of @origin. Its record is 0 if nothing had room. */
void mn_slot_open_alloc(struct mn_cpubuf *buf, struct mn_slot *slot,
			const struct mn_origin_key *origin)
{
	const u32 quota = mn_quota(buf, origin->holds);
	struct mn_store *store = buf->store;
	struct mn_cohort_key cohort = {
		buf->config.epoch, MN_REF_FULL, origin->home, origin->holds
	};
	u32 record;

	slot->tracker = origin->tracker;
	if (buf->config.ceilings[origin->tracker])
		mn_ceiling_charge_row(origin->tracker);
	if (is_complete(origin))
		cohort.origin = mn_intern(store, MN_ORIGINS, origin, quota);
	record = intern_cohort(store, cohort, quota);
	if (record == MN_REF_FULL) {
		slot->cause = MN_TABLE_FULL;
		record = overflow_cohort(store, origin, cohort);
	}
	if (record == MN_REF_FULL) {
		slot->cause = MN_NO_ROW;
		return;
	}
	slot->object.record = record;
	slot->cohort = mn_deref(MN_COHORTS, record);
	slot->counts = &mn_origin_of(slot->cohort)->allocated.counts;
}

/* The counters of @key's row or of its overflow row, or NULL; @cause says which. */
static struct mn_counts *outcome_counts(struct mn_cpubuf *buf, struct mn_outcome_key *key,
					u8 *cause)
{
	u32 ref = MN_REF_FULL;

	if (!(key->flags & MEMNODE_ROW_F_OVERFLOW) && key->stack != MN_REF_FULL &&
	    key->owner != MN_REF_FULL) {
		ref = mn_intern(buf->store, MN_OUTCOMES, key, mn_quota(buf, key->holds));
		*cause = MN_NOT_MISSED;
	}
	if (ref == MN_REF_FULL) {
		/* An allocation that overflowed was counted as missed then. */
		*cause = key->flags & MEMNODE_ROW_F_OVERFLOW ? MN_NOT_MISSED : MN_TABLE_FULL;
		key->origin = 0;
		key->stack = 0;
		key->owner = 0;
		key->context = 0;
		/* Objects have too many sizes for a row of each cause. */
		if (key->tracker == MEMNODE_TRACKER_SLAB)
			key->flags = 0;
		key->flags |= MEMNODE_ROW_F_OVERFLOW;
		ref = mn_intern(buf->store, MN_OUTCOMES, key, MN_QUOTA_OVERFLOW);
	}
	if (ref == MN_REF_FULL) {
		*cause = MN_NO_ROW;
		return NULL;
	}
	return &((struct mn_outcome *)mn_deref(MN_OUTCOMES, ref))->row_counts.counts;
}

static struct mn_outcome_key outcome_of(const struct mn_cohort *cohort, enum memnode_row_kind kind)
{
	const struct mn_origin_key *origin = &mn_origin_of(cohort)->key;

	return (struct mn_outcome_key) {
		.origin = READ_ONCE(cohort->key.origin),
		.size = origin->size,
		.home = cohort->key.home,
		.alloc_node = mn_ref_node(cohort->key.origin),
		.kind = kind,
		.tracker = origin->tracker,
		.flags = mn_origin_row_flags(origin),
	};
}

/* The holds that had begun when @cohort was allocated. */
static u16 holds_that_saw(const struct mn_cpubuf *buf, const struct mn_cohort *cohort,
			  enum memnode_tracker tracker)
{
	const unsigned long holds = buf->config.holds[tracker];
	const u64 epoch = READ_ONCE(cohort->key.epoch);
	unsigned int hold;
	u16 mask = 0;

	for_each_set_bit(hold, &holds, MN_MAX_HOLDS)
		if (mn_holds[hold].first_epoch <= epoch)
			mask |= BIT(hold);
	return mask;
}

/* A page that a pool took in can only be freed by leaving the pool. */
static bool leaves_page_pool(const struct mn_cohort *cohort)
{
	const struct mn_origin_key *origin = &mn_origin_of(cohort)->key;

	return origin->tracker == MEMNODE_TRACKER_PAGES &&
	       (origin->flags & MEMNODE_ORIGIN_F_POOL_REFILL);
}

/* Take a slot for a union mn_free_key, given as words so that they stay in registers. */
struct mn_slot *mn_slot_open_free(struct mn_cpubuf *buf, u64 word0, u64 word1)
{
	const union mn_free_key key = { .raw.words = { word0, word1 } };
	struct mn_slot *slot = mn_slot_take(buf, MN_SLOTS_FREE, key.raw, 2);
	struct mn_cohort *cohort = mn_cohort_of(key.record);
	struct mn_outcome_key outcome = outcome_of(cohort, MEMNODE_ROW_FREE);
	const u16 started = holds_that_saw(buf, cohort, outcome.tracker);

	slot->is_free = true;
	slot->tracker = outcome.tracker;
	slot->cohort = cohort;
	slot->older = buf->config.holds[outcome.tracker] & ~started;

	outcome.holds = started & cohort->key.holds;
	if (outcome.alloc_node != buf->node) {
		outcome.holds |= started & key.freer.holds;
		outcome.stack = key.stack;
		outcome.owner = key.freer.owner;
		outcome.context = key.freer.context;
	}
	outcome.flags |= key.freer.spare;
	if (leaves_page_pool(cohort))
		outcome.flags |= MEMNODE_ROW_F_POOL_FLUSH;
	if (outcome.holds)
		slot->counts = outcome_counts(buf, &outcome, &slot->cause);
	return slot;
}

static u32 freer_site(struct mn_cpubuf *buf, const struct mn_free_call *call, u32 quota)
{
	const unsigned int part = mn_stack_part_for(buf->config.keys[call->tracker],
						    MEMNODE_KEY_FREE_SITE, MEMNODE_KEY_FREE_STACK);

	if (!part)
		return 0;
	if (part == MN_STACK_SITE && !mn_code_is_allocator(buf, call->ip) &&
	    call->tracker == MEMNODE_TRACKER_SLAB)
		return mn_stack_of_site(buf, call->ip, quota);
	return mn_stack_capture(buf, call->ip, call->context, part, quota).ref;
}

static void describe_freer(struct mn_cpubuf *buf, const struct mn_free_call *call,
			   union mn_free_key *key)
{
	u32 quota;

	key->freer = mn_actor(buf, call->context);
	if (!mn_has_freer(*call)) {
		key->freer.owner = 0;
		key->freer.holds = 0;
	}
	if (!(buf->config.keys[call->tracker] & MEMNODE_KEY_FREE_PROCESS))
		key->freer.owner = 0;

	/* The freer may be charged to the allocator's scope too. */
	quota = mn_quota(buf, key->freer.holds | mn_cohort_of(key->record)->key.holds);
	if (key->freer.owner == MN_REF_FULL && quota)
		key->freer.owner = mn_owner_intern(buf, current, quota);
	key->stack = call->ip ? freer_site(buf, call, quota) : 0;
}

/* The flags of a free in a softirq or a kernel thread, whose stack says more than the task. */
static u8 flags_by_stack(struct mn_cpubuf *buf, const struct mn_free_call *call)
{
	const union mn_stack stack = mn_stack_capture(buf, call->ip, call->context,
						      MN_STACK_ALL_ROLES, 0);
	const u8 others = call->flags & ~MN_FREE_CAUSES;

	if (stack.roles & MN_ROLE_RCU)
		return others | MEMNODE_ROW_F_DEFERRED;

	switch (mn_stack_activity(stack)) {
	case MN_ACTIVITY_EXIT:
		return others | MEMNODE_ROW_F_TEARDOWN;
	case MN_ACTIVITY_KSM:
	case MN_ACTIVITY_COLLAPSE:
		return others | MEMNODE_ROW_F_RECLAIMED;
	default:
		return call->flags;
	}
}

/* mn_slot_for_free(), for a free that needs a look at the stack or the task. */
struct mn_slot *mn_slot_for_free_slow(struct mn_cpubuf *buf, struct mn_free_call call, u32 record)
{
	union mn_free_key key = { .record = record };

	if (mn_may_be_deferred(call.context))
		call.flags = flags_by_stack(buf, &call);

	if (mn_ref_node(record) != buf->node)
		describe_freer(buf, &call, &key);
	key.freer.spare = call.flags;

	return mn_slot_find(buf, MN_SLOTS_FREE, key.raw, 2) ?:
	       mn_slot_open_free(buf, key.raw.words[0], key.raw.words[1]);
}

/* Note that @slot counts a free now. CPUs may race here, but all write nearly the same time. */
void mn_slot_note_time(const struct mn_cpubuf *buf, struct mn_slot *slot)
{
	struct mn_outcome *outcome;
	u32 now, last;

	slot->noted_at = jiffies;
	if (!slot->counts)
		return;
	outcome = container_of(slot->counts, struct mn_outcome, row_counts.counts);
	if (outcome->key.alloc_node == buf->node)
		return;

	now = (u32)slot->noted_at ?: U32_MAX;
	last = READ_ONCE(outcome->series.last);
	if (!last || abs((s32)(now - last)) > msecs_to_jiffies(MEMNODE_SERIES_PAUSE_MS))
		WRITE_ONCE(outcome->series.first, now);
	WRITE_ONCE(outcome->series.last, now);
}

/* Count the @weight that @object gains or loses in a merge. @merger is the current buffer's. */
void mn_count_reweighed(struct mn_merger *merger, union mn_object object, int weight)
{
	struct mn_cpubuf *buf = container_of(merger, struct mn_cpubuf, merger);
	const struct mn_key key = mn_short_free_key(object.record, NOT_A_FREER, 0);
	struct mn_slot *slot = mn_slot_find(buf, MN_SLOTS_FREE, key, 2);

	if (!slot) {
		struct mn_cohort *cohort;

		slot = mn_slot_take(buf, MN_SLOTS_FREE, key, 2);
		cohort = mn_cohort_of(object.record);
		slot->cohort = cohort;
		mn_origin_note_sampled(mn_origin_of(cohort), READ_ONCE(cohort->key.epoch));
		if (!READ_ONCE(cohort->reweighed))
			WRITE_ONCE(cohort->reweighed, true);
	}
	slot->count += weight;
	slot->slack += (s64)weight * object.slack;
}

/* Memory that still has @record was allocated again, so its free was not seen. */
void mn_count_overwritten(u32 record, u64 count, u64 slack)
{
	struct mn_cohort *cohort = mn_cohort_of(record);
	const unsigned long started = mn_holds_since(READ_ONCE(cohort->key.epoch));
	unsigned int hold;

	for_each_set_bit(hold, &started, MN_MAX_HOLDS)
		this_cpu_add(mn_missed->overwritten[mn_origin_of(cohort)->key.tracker][hold],
			     count);
	mn_counts_add(&cohort->live, -count, -slack);
}

/* Pages with @record were allocated only as the target of a move: undo their count. */
void mn_count_retracted(u32 record, u64 count)
{
	struct mn_cohort *cohort = mn_cohort_of(record);

	mn_counts_add(&mn_origin_of(cohort)->allocated.counts, -count, 0);
	mn_counts_add(&cohort->live, -count, 0);
}

static void add_move(struct mn_cpubuf *buf, struct mn_outcome_key key, u64 count)
{
	struct mn_counts *counts;
	u8 cause;

	if (!key.holds)
		return;
	counts = outcome_counts(buf, &key, &cause);
	if (counts)
		mn_counts_add(counts, count, 0);
	if (cause != MN_NOT_MISSED)
		mn_miss(MEMNODE_TRACKER_PAGES, cause, count);
}

/* The record for @count pages of @cohort that now live on @home; 0 without room. */
static u32 rehome(struct mn_cpubuf *buf, struct mn_cohort *cohort, u16 home, u64 count)
{
	struct mn_store *store = mn_stores[mn_ref_node(cohort->key.origin)];
	const struct mn_cohort_key key = {
		READ_ONCE(cohort->key.epoch), READ_ONCE(cohort->key.origin), home,
		READ_ONCE(cohort->key.holds) & holds_that_saw(buf, cohort, MEMNODE_TRACKER_PAGES)
	};
	u32 record = intern_cohort(store, key, mn_quota(buf, key.holds));

	if (record == MN_REF_FULL) {
		record = overflow_cohort(store, &mn_origin_of(cohort)->key, key);
		mn_miss(MEMNODE_TRACKER_PAGES, record == MN_REF_FULL ? MN_NO_ROW : MN_TABLE_FULL,
			count);
	}
	if (record == MN_REF_FULL)
		record = 0;
	else
		mn_counts_add(&mn_cohort_of(record)->live, count, 0);
	mn_counts_add(&cohort->live, -count, 0);
	return record;
}

/**
 * mn_count_move() - count pages that the kernel has copied
 * @buf: the current CPU's
 * @move: the circumstances
 * @record: theirs, or 0 if they are not tracked
 * @count: base pages
 *
 * A hold that counted their allocation gets a row with just that origin. Other
 * holds that cover the mapper or the mover get one that also names the mapper.
 *
 * Return: the record for the copies.
 */
u32 mn_count_move(struct mn_cpubuf *buf, const struct mn_move *move, u32 record, u64 count)
{
	const u16 holds = buf->config.holds[MEMNODE_TRACKER_PAGES] &
			  (move->from == move->to ? buf->config.all_moves : U16_MAX);
	struct mn_cohort *cohort = record ? mn_cohort_of(record) : NULL;
	struct mn_outcome_key key = {
		.size = PAGE_SIZE, .alloc_node = MN_NO_NODE, .kind = MEMNODE_ROW_MOVE,
	};

	if (cohort) {
		key = outcome_of(cohort, MEMNODE_ROW_MOVE);
		key.holds = holds & cohort->key.holds &
			       holds_that_saw(buf, cohort, MEMNODE_TRACKER_PAGES);
	}
	key.home = move->from;
	key.to_node = move->to;
	key.move_cause = move->cause;
	add_move(buf, key, count);

	key.holds = holds & ~key.holds &
		       (mn_actor(buf, MEMNODE_CONTEXT_TASK).holds | move->mapper.scopes);
	if (key.holds)
		key.owner = mn_owner_of_pid(buf, move->mapper.pid, mn_quota(buf, key.holds));
	add_move(buf, key, count);

	if (!cohort)
		return 0;
	return move->from == move->to ? mn_record_resolve(record) :
					rehome(buf, cohort, move->to, count);
}
