/* SPDX-License-Identifier: GPL-2.0 */
/* Kprobes on the functions that fire no tracepoint. Each may fail to attach. */
#ifndef MN_HOOK_H
#define MN_HOOK_H

#include <linux/kprobes.h>

#include "../uapi/memnode.h"

/**
 * struct mn_hook - a probe on one function; its state needs mn_lock
 * @symbol: the function
 * @on_call: runs at its entry, with @data_size bytes to keep until its return
 *	if there is an @on_return; returns false to skip that
 * @on_return: runs with its result, perhaps on another CPU
 * @data_size: see @on_call
 * @gap: since the last mn_hook_attach(), NULL or why it is not attached
 * @missed: calls that earlier attachments could not follow
 * @probe: only .kp is used without an @on_return
 */
struct mn_hook {
	const char *symbol;
	bool (*on_call)(struct pt_regs *regs, void *data);
	void (*on_return)(unsigned long result, void *data);
	size_t data_size;

	const char *gap;
	u64 missed;
	struct kretprobe probe;
};

extern struct mn_hook mn_page_bulk_hook, mn_contig_hook;
extern struct mn_hook mn_hugetlb_alloc_hook, mn_hugetlb_free_hook;
extern struct mn_hook mn_mapper_hook, mn_migrate_hook, mn_collapse_hook;
extern struct mn_hook mn_slab_bulk_alloc_hook, mn_slab_bulk_free_hook, mn_rcu_sheaf_hook;

void mn_hook_attach(struct mn_hook *hook);
void mn_hook_detach(struct mn_hook *hook);
const char *mn_hook_try(struct mn_hook *hook);
u64 mn_hook_missed(const struct mn_hook *hook);

/* For the handlers. */
bool mn_hook_is_at(const struct mn_hook *hook, unsigned long address);
enum memnode_context mn_hook_context(void);
unsigned long mn_hook_argument(struct pt_regs *regs, unsigned int n);
unsigned long mn_hook_caller(struct pt_regs *regs);

#endif
