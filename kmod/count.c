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
		/* Objects have too many sizes for a row of each cause. */
		if (key->tracker == MEMNODE_TRACKER_SLAB)
			key->flags = 0;
		key->flags |= MEMNODE_ROW_F_OVERFLOW;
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
		.flags = mn_origin_row_flags(origin),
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
			   union mn_free_key *key)
{
	u32 claim;

	key->freer = mn_actor(lane, call->context);
	if (!mn_has_freer(*call)) {
		key->freer.owner = 0;
		key->freer.audience = 0;
	}
	if (!(lane->config.keys[call->tracker] & MEMNODE_KEY_FREE_PROCESS))
		key->freer.owner = 0;

	/* The allocator's scope has room for the freer, even if the freer has none. */
	claim = mn_claim(lane, key->freer.audience | mn_cohort_of(key->record)->key.audience);
	if (key->freer.owner == MN_REF_FULL && claim)
		key->freer.owner = mn_owner_intern(lane, current, claim);
	key->stack = call->ip ? freer_site(lane, call, claim) : 0;
}

/* The flags of a free in a softirq or a kernel thread, whose stack says more than the task. */
static u8 flags_by_stack(struct mn_lane *lane, const struct mn_free_call *call)
{
	const union mn_stack stack = mn_stack_capture(lane, call->ip, call->context,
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
struct mn_slot *mn_slot_for_free_slow(struct mn_lane *lane, struct mn_free_call call, u32 record)
{
	union mn_free_key key = { .record = record };

	if (mn_may_be_deferred(call.context))
		call.flags = flags_by_stack(lane, &call);

	if (mn_ref_node(record) != lane->node)
		describe_freer(lane, &call, &key);
	key.freer.spare = call.flags;

	return mn_slot_find(lane, MN_SLOTS_FREE, key.raw, 2) ?:
	       mn_slot_open_free(lane, key.raw.words[0], key.raw.words[1]);
}

/* Note that @slot counts a free now. CPUs may race here, but all write nearly the same time. */
void mn_slot_stamp(const struct mn_lane *lane, struct mn_slot *slot)
{
	struct mn_outcome *outcome;
	u32 now, last;

	slot->stamped = jiffies;
	if (!slot->counts)
		return;
	outcome = container_of(slot->counts, struct mn_outcome, tally.counts);
	if (outcome->key.alloc_node == lane->node)
		return;

	now = (u32)slot->stamped ?: U32_MAX;
	last = READ_ONCE(outcome->series.last);
	if (!last || abs((s32)(now - last)) > msecs_to_jiffies(MEMNODE_SERIES_PAUSE_MS))
		WRITE_ONCE(outcome->series.first, now);
	WRITE_ONCE(outcome->series.last, now);
}

/* The slot that counts the weight which objects of @record gain, or lose, in merges. */
struct mn_slot *mn_slot_for_weight(struct mn_lane *lane, u32 record)
{
	const struct mn_key key = mn_plain_free_key(record, NOT_A_FREER, 0);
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

static void add_move(struct mn_lane *lane, struct mn_outcome_key key, u64 count)
{
	struct mn_counts *counts;
	u8 cause;

	if (!key.audience)
		return;
	counts = outcome_counts(lane, &key, &cause);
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
 * mn_count_move() - count pages that the kernel has copied
 * @lane: the current lane
 * @move: the circumstances
 * @record: theirs, or 0 if they are not tracked
 * @count: base pages
 *
 * A hold that counted their allocation has them under that origin alone. For
 * the other holds of the mapper and the mover, the row names the mapper too.
 *
 * Return: the record for the copies.
 */
u32 mn_count_move(struct mn_lane *lane, const struct mn_move *move, u32 record, u64 count)
{
	const u16 holds = lane->config.holds[MEMNODE_TRACKER_PAGES] &
			  (move->from == move->to ? lane->config.all_moves : U16_MAX);
	struct mn_cohort *cohort = record ? mn_cohort_of(record) : NULL;
	struct mn_outcome_key key = {
		.size = PAGE_SIZE, .alloc_node = MN_NO_NODE, .kind = MEMNODE_ROW_MOVE,
	};

	if (cohort) {
		key = outcome_of(cohort, MEMNODE_ROW_MOVE);
		key.audience = holds & cohort->key.audience &
			       witnesses(lane, cohort, MEMNODE_TRACKER_PAGES);
	}
	key.home = move->from;
	key.to_node = move->to;
	key.move_cause = move->cause;
	add_move(lane, key, count);

	key.audience = holds & ~key.audience &
		       (mn_actor(lane, MEMNODE_CONTEXT_TASK).audience | move->mapper.scopes);
	if (key.audience)
		key.owner = mn_owner_of_pid(lane, move->mapper.pid, mn_claim(lane, key.audience));
	add_move(lane, key, count);

	if (!cohort)
		return 0;
	return move->from == move->to ? mn_record_heir(record) :
					rehome(lane, cohort, move->to, count);
}
