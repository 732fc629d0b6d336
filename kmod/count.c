// SPDX-License-Identifier: GPL-2.0

#include "count.h"
#include "hold.h"
#include "stack.h"

/* In the key of a slot among those of frees: no actor looks like this. */
#define NOT_A_FREER U64_MAX

static u32 intern_cohort(struct mn_store *store, struct mn_cohort_key key, u32 claim)
{
	return key.origin == MN_REF_FULL ? MN_REF_FULL : mn_intern(store, MN_COHORTS, &key, claim);
}

/* In place of @cohort, for allocations like @full of which only the nodes can be kept. */
static u32 overflow_cohort(struct mn_store *store, const struct mn_origin_key *full,
			   struct mn_cohort_key cohort)
{
	const struct mn_origin_key key = {
		.size = full->size,
		.audience = cohort.audience,
		.home = full->home,
		.tracker = full->tracker,
		.reason = full->reason,
		.flags = MN_ORIGIN_F_OVERFLOW,
	};

	cohort.origin = mn_intern(store, MN_ORIGINS, &key, MN_CLAIM_OVERFLOW);
	return intern_cohort(store, cohort, MN_CLAIM_OVERFLOW);
}

static bool is_complete(const struct mn_origin_key *key)
{
	return key->stack != MN_REF_FULL && key->owner != MN_REF_FULL &&
	       key->user_site != MN_REF_FULL && key->cache != MN_REF_FULL;
}

/* Make the blank @slot count allocations of @origin. Its record is 0 if nothing had room. */
void mn_slot_open_alloc(struct mn_lane *lane, struct mn_slot *slot,
			const struct mn_origin_key *origin)
{
	const u32 claim = mn_claim(lane, origin->audience);
	struct mn_store *store = lane->store;
	struct mn_cohort_key cohort = {
		lane->config.epoch, MN_REF_FULL, origin->home, origin->audience
	};
	u32 record;

	slot->tracker = origin->tracker;
	if (is_complete(origin))
		cohort.origin = mn_intern(store, MN_ORIGINS, origin, claim);
	record = intern_cohort(store, cohort, claim);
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
static struct mn_counts *outcome_counts(struct mn_lane *lane, struct mn_outcome_key *key,
					u8 *cause)
{
	u32 ref = MN_REF_FULL;

	if (!(key->flags & MEMNODE_ROW_F_OVERFLOW) && key->stack != MN_REF_FULL &&
	    key->owner != MN_REF_FULL) {
		ref = mn_intern(lane->store, MN_OUTCOMES, key, mn_claim(lane, key->audience));
		*cause = MN_NOT_MISSED;
	}
	if (ref == MN_REF_FULL) {
		/* An allocation that overflowed has been declared already. */
		*cause = key->flags & MEMNODE_ROW_F_OVERFLOW ? MN_NOT_MISSED : MN_TABLE_FULL;
		key->origin = 0;
		key->stack = 0;
		key->owner = 0;
		key->context = 0;
		key->flags = MEMNODE_ROW_F_OVERFLOW;
		ref = mn_intern(lane->store, MN_OUTCOMES, key, MN_CLAIM_OVERFLOW);
	}
	if (ref == MN_REF_FULL) {
		*cause = MN_NO_ROW;
		return NULL;
	}
	return &((struct mn_outcome *)mn_deref(MN_OUTCOMES, ref))->tally.counts;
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
		.flags = origin->flags & MN_ORIGIN_F_OVERFLOW ? MEMNODE_ROW_F_OVERFLOW : 0,
	};
}

/* The holds that had begun when @cohort was allocated. */
static u16 witnesses(const struct mn_lane *lane, const struct mn_cohort *cohort,
		     enum memnode_tracker tracker)
{
	const unsigned long holds = lane->config.holds[tracker];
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
struct mn_slot *mn_slot_open_free(struct mn_lane *lane, u64 word0, u64 word1)
{
	const union mn_free_key key = { .raw.words = { word0, word1 } };
	struct mn_slot *slot = mn_slot_take(lane, MN_SLOTS_FREE, key.raw, 2);
	struct mn_cohort *cohort = mn_cohort_of(key.record);
	struct mn_outcome_key outcome = outcome_of(cohort, MEMNODE_ROW_FREE);
	const u16 saw_it = witnesses(lane, cohort, outcome.tracker);

	slot->is_free = true;
	slot->tracker = outcome.tracker;
	slot->cohort = cohort;
	slot->older = lane->config.holds[outcome.tracker] & ~saw_it;

	outcome.audience = saw_it & cohort->key.audience;
	if (outcome.alloc_node != lane->node) {
		outcome.audience |= saw_it & key.freer.audience;
		outcome.stack = key.stack;
		outcome.owner = key.freer.owner;
		outcome.context = key.freer.context;
	}
	outcome.flags |= key.freer.spare;
	if (leaves_page_pool(cohort))
		outcome.flags |= MEMNODE_ROW_F_POOL_FLUSH;
	if (outcome.audience)
		slot->counts = outcome_counts(lane, &outcome, &slot->cause);
	return slot;
}

static u32 freer_site(struct mn_lane *lane, const struct mn_free_call *call, u32 claim)
{
	const u32 keys = lane->config.keys[call->tracker];

	if (!(keys & MN_FREER_STACK_KEYS))
		return 0;
	if (call->tracker == MEMNODE_TRACKER_SLAB && !(keys & MEMNODE_KEY_FREE_STACK) &&
	    !mn_code_is_allocator(lane, call->ip))
		return mn_stack_of_site(lane, call->ip, claim);
	return mn_stack_capture(lane, call->ip, call->context, MN_STACK_FRAMES, claim).ref;
}

static void describe_freer(struct mn_lane *lane, const struct mn_free_call *call,
			   union mn_free_key *key, bool deferred)
{
	u32 claim;

	key->freer = mn_actor(lane, call->context);
	if (deferred) {
		/* Whichever task runs the callback, it did not ask for this free. */
		key->freer.owner = 0;
		key->freer.audience = 0;
	}
	if (!(lane->config.keys[call->tracker] & MEMNODE_KEY_FREE_PROCESS))
		key->freer.owner = 0;

	/* The allocator's scope has room for the freer, even if the freer has none. */
	claim = mn_claim(lane, key->freer.audience | mn_cohort_of(key->record)->key.audience);
	if (key->freer.owner == MN_REF_FULL && claim)
		key->freer.owner = mn_owner_intern(lane, claim);
	key->stack = freer_site(lane, call, claim);
}

/* mn_slot_for_free(), for a free that needs a look at the stack or the task. */
struct mn_slot *mn_slot_for_free_slow(struct mn_lane *lane, struct mn_free_call call, u32 record)
{
	union mn_free_key key = { .record = record };

	if (mn_may_be_deferred(call.context) &&
	    (mn_stack_capture(lane, call.ip, call.context, MN_STACK_ALL_ROLES, 0).roles &
	     MN_ROLE_RCU))
		call.flags |= MEMNODE_ROW_F_DEFERRED;

	if (mn_ref_node(record) != lane->node)
		describe_freer(lane, &call, &key, call.flags & MEMNODE_ROW_F_DEFERRED);
	key.freer.spare = call.flags;

	return mn_slot_find(lane, MN_SLOTS_FREE, key.raw, 2) ?:
	       mn_slot_open_free(lane, key.raw.words[0], key.raw.words[1]);
}

/* The slot that counts the weight which objects of @record gain, or lose, in merges. */
struct mn_slot *mn_slot_for_weight(struct mn_lane *lane, u32 record)
{
	const struct mn_key key = mn_plain_free_key(record, NOT_A_FREER);
	struct mn_slot *slot = mn_slot_find(lane, MN_SLOTS_FREE, key, 2);

	if (slot)
		return slot;
	slot = mn_slot_take(lane, MN_SLOTS_FREE, key, 2);
	slot->cohort = mn_cohort_of(record);
	mn_origin_note_sampled(mn_origin_of(slot->cohort), READ_ONCE(slot->cohort->key.epoch));
	if (!READ_ONCE(slot->cohort->reweighed))
		WRITE_ONCE(slot->cohort->reweighed, true);
	return slot;
}

/* Memory with a live @record turned up again, so its free went unseen. Later holds never had it. */
void mn_count_overwritten(u32 record, u64 count, u64 slack)
{
	struct mn_cohort *cohort = mn_cohort_of(record);
	const unsigned long saw_it = mn_holds_since(READ_ONCE(cohort->key.epoch));
	unsigned int hold;

	for_each_set_bit(hold, &saw_it, MN_MAX_HOLDS)
		mn_miss_overwritten(mn_origin_of(cohort)->key.tracker, hold, count);
	mn_counts_add(&cohort->live, -count, -slack);
}

/* Pages with @record were allocated only to receive others: undo their count. */
void mn_count_retracted(u32 record, u64 count)
{
	struct mn_cohort *cohort = mn_cohort_of(record);

	mn_counts_add(&mn_origin_of(cohort)->allocated.counts, -count, 0);
	mn_counts_add(&cohort->live, -count, 0);
}

static void add_move(struct mn_lane *lane, struct mn_outcome_key *key, u16 to, u64 count)
{
	struct mn_counts *counts;
	u8 cause;

	if (!key->audience)
		return;
	key->to_node = to;
	counts = outcome_counts(lane, key, &cause);
	if (counts)
		mn_counts_add(counts, count, 0);
	if (cause != MN_NOT_MISSED)
		mn_miss(MEMNODE_TRACKER_PAGES, cause, count);
}

/* The record for @count pages of @cohort that now live on @home; 0 without room. */
static u32 rehome(struct mn_lane *lane, struct mn_cohort *cohort, u16 home, u64 count)
{
	struct mn_store *store = mn_stores[mn_ref_node(cohort->key.origin)];
	const struct mn_cohort_key key = {
		READ_ONCE(cohort->key.epoch), READ_ONCE(cohort->key.origin), home,
		READ_ONCE(cohort->key.audience) & witnesses(lane, cohort, MEMNODE_TRACKER_PAGES)
	};
	u32 record = intern_cohort(store, key, mn_claim(lane, key.audience));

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
 * mn_count_move() - count pages that migration has copied
 * @lane: the current lane
 * @record: theirs, or 0 if they are not tracked
 * @from: the node that they leave
 * @to: their new home, which may be the same
 * @count: base pages
 *
 * To a hold that did not see them allocated they have no origin, and are in
 * its scope if the task that moves them is.
 *
 * Return: the record for the copies.
 */
u32 mn_count_move(struct mn_lane *lane, u32 record, u16 from, u16 to, u64 count)
{
	struct mn_cohort *cohort = record ? mn_cohort_of(record) : NULL;
	struct mn_outcome_key key;
	u16 saw_it = 0;

	if (from == to)
		return cohort ? mn_record_heir(record) : 0;

	if (cohort) {
		saw_it = witnesses(lane, cohort, MEMNODE_TRACKER_PAGES);
		key = outcome_of(cohort, MEMNODE_ROW_MOVE);
		key.audience = saw_it & cohort->key.audience;
		add_move(lane, &key, to, count);
	}
	key = (struct mn_outcome_key) {
		.size = PAGE_SIZE,
		.audience = mn_actor(lane, MEMNODE_CONTEXT_TASK).audience & ~saw_it &
			    lane->config.holds[MEMNODE_TRACKER_PAGES],
		.home = from,
		.alloc_node = MN_NO_NODE,
		.kind = MEMNODE_ROW_MOVE,
	};
	add_move(lane, &key, to, count);

	return cohort ? rehome(lane, cohort, to, count) : 0;
}
