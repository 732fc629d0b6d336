// SPDX-License-Identifier: GPL-2.0
/*
 * The slab calls that fire no tracepoint. Each object gets its own turn in the
 * lane, so that interrupts are not off for a whole array.
 */

#include <linux/slab.h>

#include "compat.h"
#include "hook.h"
#include "slab.h"
#include "stack.h"

#define SLAB MEMNODE_TRACKER_SLAB

struct bulk_alloc {
	struct mn_slab_call call;
	size_t nr;
	void **objects;
};

/* The stack is taken now, before the return probe replaces its first frame. */
static bool bulk_alloc_called(struct pt_regs *regs, void *data)
{
	struct bulk_alloc *bulk = data;
	struct mn_slab_call *call = &bulk->call;
	struct mn_cpubuf *buf;
	unsigned long flags;

	*call = (struct mn_slab_call) {
		.ip = mn_kprobe_caller(regs),
		.cache = (void *)mn_kprobe_argument(regs, 0),
		.gfp = (__force gfp_t)mn_kprobe_argument(regs, 1),
		.named = NUMA_NO_NODE,
		.context = mn_kprobe_context(),
		.has_stack = true,
	};
	bulk->nr = mn_kprobe_argument(regs, 2);
	bulk->objects = (void *)mn_kprobe_argument(regs, 3);

	buf = mn_cpubuf_enter(&flags, SLAB, bulk->nr);
	if (!buf)
		return false;
	call->stack = mn_slab_stack(buf, call->ip, call->context);
	call->frames_generation = READ_ONCE(mn_frames_generation);
	if (mn_code_role(buf, call->ip) & MN_ROLE_SKB_POOL)
		call->flags = MEMNODE_ORIGIN_F_POOL_REFILL;
	mn_cpubuf_exit(buf, flags);
	return true;
}

static void bulk_alloc_returned(unsigned long result, void *data)
{
	const struct bulk_alloc *bulk = data;
	unsigned long flags;
	size_t i;

	for (i = 0; mn_slab_bulk_succeeded(result) && i < bulk->nr; i++) {
		struct mn_cpubuf *buf = mn_cpubuf_enter(&flags, SLAB, 1);

		if (!buf)
			continue;
		mn_slab_allocated(buf, &bulk->call, bulk->objects[i]);
		mn_cpubuf_exit(buf, flags);
	}
}

struct mn_kprobe mn_slab_bulk_alloc_kprobe = {
	.symbol = MN_SLAB_BULK_SYMBOL,
	.on_call = bulk_alloc_called,
	.on_return = bulk_alloc_returned,
	.data_size = sizeof(struct bulk_alloc),
};

static void free_bulk_object(struct mn_free_call call, const void *object)
{
	struct mn_cpubuf *buf;
	unsigned long flags;

	buf = ZERO_OR_NULL_PTR(object) ? NULL : mn_cpubuf_enter(&flags, SLAB, 1);
	if (!buf)
		return;
	if (mn_code_role(buf, call.ip) & MN_ROLE_SKB_POOL)
		call.flags |= MEMNODE_ROW_F_POOL_FLUSH;
	mn_slab_freed(buf, call, object);
	mn_cpubuf_exit(buf, flags);
}

static bool bulk_free_called(struct pt_regs *regs, void *data)
{
	const struct mn_free_call call = mn_free_call(mn_kprobe_caller(regs), SLAB,
						      mn_kprobe_context());
	const size_t nr = mn_kprobe_argument(regs, 1);
	void *const *objects = (void *)mn_kprobe_argument(regs, 2);
	size_t i;

	for (i = 0; i < nr; i++)
		free_bulk_object(call, objects[i]);
	return true;
}

struct mn_kprobe mn_slab_bulk_free_kprobe = {
	.symbol = "kmem_cache_free_bulk",
	.on_call = bulk_free_called,
};

struct sheaf_free {
	struct mn_free_call call;
	const void *object;
	unsigned long rcu_state;
};

static bool sheaf_called(struct pt_regs *regs, void *data)
{
	*(struct sheaf_free *)data = (struct sheaf_free) {
		.call = { mn_kprobe_caller(regs), SLAB, mn_kprobe_context(), MEMNODE_ROW_F_DEFERRED },
		.object = (void *)mn_kprobe_argument(regs, 1),
		.rcu_state = get_state_synchronize_rcu(),
	};
	return true;
}

/*
 * If the sheaf did not take it, the object goes on to a bulk free. If the task was
 * preempted for a grace period, the address may be another object's by now.
 */
static void sheaf_returned(unsigned long queued, void *data)
{
	const struct sheaf_free *free = data;

	if ((u8)queued && !poll_state_synchronize_rcu(free->rcu_state))
		free_bulk_object(free->call, free->object);
}

struct mn_kprobe mn_rcu_sheaf_kprobe = {
	.symbol = "__kfree_rcu_sheaf",
	.on_call = sheaf_called,
	.on_return = sheaf_returned,
	.data_size = sizeof(struct sheaf_free),
};
