/* SPDX-License-Identifier: GPL-2.0 */
/* From an event to the slot, and the rows, that count it. Call with interrupts off. */
#ifndef MN_COUNT_H
#define MN_COUNT_H

#include "core/owner.h"

#define MN_FREER_KEYS (MEMNODE_KEY_FREE_SITE | MEMNODE_KEY_FREE_STACK | MEMNODE_KEY_FREE_PROCESS)

/**
 * struct mn_free_call - one call that frees memory
 * @ip: a return address on the stack; the freer's stack starts there. 0 if nobody frees.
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

/**
 * struct mn_mapper - the processes that map some pages
 * @pid: one of them, or 0
 * @scopes: the scoped holds that any of them is in
 */
struct mn_mapper {
	pid_t pid;
	u16 scopes;
};

/**
 * struct mn_move - a copy of pages that takes their place
 * @mapper: whose they are
 * @cause: why
 * @from: the node that they leave
 * @to: their new home, which may be the same
 */
struct mn_move {
	struct mn_mapper mapper;
	enum memnode_move_cause cause;
	u16 from, to;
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

void mn_slot_open_alloc(struct mn_cpubuf *buf, struct mn_slot *slot,
			const struct mn_origin_key *origin);
struct mn_slot *mn_slot_open_free(struct mn_cpubuf *buf, u64 word0, u64 word1);
struct mn_slot *mn_slot_for_free_slow(struct mn_cpubuf *buf, struct mn_free_call call, u32 record);

void mn_slot_note_time(const struct mn_cpubuf *buf, struct mn_slot *slot);

void mn_count_reweighed(struct mn_merger *merger, union mn_object object, int weight);
void mn_count_overwritten(u32 record, u64 count, u64 slack);
void mn_count_retracted(u32 record, u64 count);
u32 mn_count_move(struct mn_cpubuf *buf, const struct mn_move *move, u32 record, u64 count);

/* Whether mn_slot_note_time() has run for @slot in this timer tick. */
static __always_inline bool mn_slot_has_time(const struct mn_slot *slot)
{
	const unsigned long now = jiffies;

	return slot->noted_at == now;
}

/* The quota, as in lib/table.h, for an event that @holds report. */
static __always_inline u32 mn_quota(const struct mn_cpubuf *buf, u16 holds)
{
	return holds & buf->config.scoped;
}

/* A call that returns to @ip, with the cause that the current task shows. */
static __always_inline struct mn_free_call mn_free_call(unsigned long ip,
							enum memnode_tracker tracker,
							enum memnode_context context)
{
	return (struct mn_free_call) {
		ip, tracker, context, context == MEMNODE_CONTEXT_TASK ? mn_task_free_cause() : 0
	};
}

/* The task that happens to run an RCU callback is not the freer. */
static __always_inline bool mn_has_freer(struct mn_free_call call)
{
	return call.ip && !(call.flags & MEMNODE_ROW_F_DEFERRED);
}

/* RCU callbacks run in softirqs and kernel threads; only the stack tells. */
static __always_inline bool mn_may_be_deferred(enum memnode_context context)
{
	return context == MEMNODE_CONTEXT_SOFTIRQ ||
	       (context == MEMNODE_CONTEXT_TASK && (current->flags & PF_KTHREAD));
}

/* A union mn_free_key with no stack, made so that it stays in registers. */
static __always_inline struct mn_key mn_short_free_key(u32 record, u64 freer, u8 flags)
{
	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		return (struct mn_key) { { (u64)record << 32, freer | flags } };
	return (struct mn_key) { { record, freer | (u64)flags << 56 } };
}

/* The slot that counts frees of @record by @call. */
static __always_inline struct mn_slot *mn_slot_for_free(struct mn_cpubuf *buf,
							struct mn_free_call call, u32 record)
{
	struct mn_key key;

	if (unlikely(!mn_has_freer(call) || mn_may_be_deferred(call.context)))
		return mn_slot_for_free_slow(buf, call, record);

	if (unlikely(buf->config.keys[call.tracker] & MN_FREER_KEYS) &&
	    mn_ref_node(record) != buf->node)
		return mn_slot_for_free_slow(buf, call, record);

	key = mn_short_free_key(record, mn_ownerless_actor(buf, call.context).word, call.flags);
	return mn_slot_find(buf, MN_SLOTS_FREE, key, 2) ?:
	       mn_slot_open_free(buf, key.words[0], key.words[1]);
}

#endif
