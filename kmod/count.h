/* SPDX-License-Identifier: GPL-2.0 */
/* From an event to the rows that count it. All of this runs in a lane. */
#ifndef MN_COUNT_H
#define MN_COUNT_H

#include "lane.h"
#include "owner.h"

#define MN_FREER_STACK_KEYS	(MEMNODE_KEY_FREE_SITE | MEMNODE_KEY_FREE_STACK)
#define MN_FREER_KEYS		(MN_FREER_STACK_KEYS | MEMNODE_KEY_FREE_PROCESS)

/**
 * struct mn_free_call - one call that frees memory
 * @ip: a return address on the stack; the freer's stack starts there
 * @tracker: enum memnode_tracker
 * @context: enum memnode_context
 * @flags: enum memnode_row_flag that the caller already knows
 */
struct mn_free_call {
	unsigned long ip;
	u8 tracker;
	u8 context;
	u8 flags;
};

/* The key of a slot of frees. */
union mn_free_key {
	struct {
		u32 record;
		u32 stack;
		union mn_actor freer;	/* its spare byte holds the row's flags */
	};
	struct mn_key raw;
};

void mn_slot_open_alloc(struct mn_lane *lane, struct mn_slot *slot,
			const struct mn_origin_key *origin);
struct mn_slot *mn_slot_open_free(struct mn_lane *lane, u64 word0, u64 word1);
struct mn_slot *mn_slot_for_free_slow(struct mn_lane *lane, struct mn_free_call call, u32 record);
struct mn_slot *mn_slot_for_weight(struct mn_lane *lane, u32 record);

void mn_count_overwritten(u32 record, u64 count, u64 slack);
void mn_count_retracted(u32 record, u64 count);
u32 mn_count_move(struct mn_lane *lane, u32 record, u16 from, u16 to, u64 count);

static __always_inline u32 mn_claim(const struct mn_lane *lane, u16 audience)
{
	return audience & lane->config.scoped;
}

/* RCU callbacks run in softirqs and kernel threads; only the stack tells. */
static __always_inline bool mn_may_be_deferred(enum memnode_context context)
{
	return context == MEMNODE_CONTEXT_SOFTIRQ ||
	       (context == MEMNODE_CONTEXT_TASK && (current->flags & PF_KTHREAD));
}

/* A union mn_free_key with no stack, made so that it stays in registers. */
static __always_inline struct mn_key mn_plain_free_key(u32 record, u64 freer)
{
	return (struct mn_key) { { IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? (u64)record << 32 : record,
				   freer } };
}

/* The slot that counts frees of @record by @call. */
static __always_inline struct mn_slot *mn_slot_for_free(struct mn_lane *lane,
							struct mn_free_call call, u32 record)
{
	struct mn_key key;

	if (unlikely(call.flags || mn_may_be_deferred(call.context)))
		return mn_slot_for_free_slow(lane, call, record);

	if (unlikely(lane->config.keys[call.tracker] & MN_FREER_KEYS) &&
	    mn_ref_node(record) != lane->node)
		return mn_slot_for_free_slow(lane, call, record);

	key = mn_plain_free_key(record, mn_nameless_actor(lane, call.context).word);
	return mn_slot_find(lane, MN_SLOTS_FREE, key, 2) ?:
	       mn_slot_open_free(lane, key.words[0], key.words[1]);
}

#endif
