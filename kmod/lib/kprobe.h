/* SPDX-License-Identifier: GPL-2.0 */
/* Kprobes on the functions that fire no tracepoint. Each may fail to attach. */
#ifndef MN_KPROBE_H
#define MN_KPROBE_H

#include <linux/kprobes.h>

#include "../uapi/memnode.h"

/**
 * struct mn_kprobe - a kprobe or kretprobe on one function
 * @symbol: the function
 * @on_call: runs at its entry, with @data_size bytes to keep until its return
 *	if there is an @on_return; returns false to skip that
 * @on_return: runs with its result, perhaps on another CPU
 * @data_size: bytes
 * @gap: since the last mn_kprobe_attach(), NULL or why it is not attached
 * @missed: calls that earlier attachments could not follow
 * @link: in the list of all that were ever registered
 * @probe: only .kp is used without an @on_return
 *
 * The caller serializes attaching, detaching and trying, over all kprobes.
 */
struct mn_kprobe {
	const char *symbol;
	bool (*on_call)(struct pt_regs *regs, void *data);
	void (*on_return)(unsigned long result, void *data);
	size_t data_size;

	const char *gap;
	u64 missed;
	struct list_head link;
	struct kretprobe probe;
};

void mn_kprobe_attach(struct mn_kprobe *kprobe);
void mn_kprobe_detach(struct mn_kprobe *kprobe);
const char *mn_kprobe_try(struct mn_kprobe *kprobe);
u64 mn_kprobe_missed(const struct mn_kprobe *kprobe);

/* For the handlers. */
bool mn_is_kprobe_address(unsigned long address);
enum memnode_context mn_kprobe_context(void);
unsigned long mn_kprobe_argument(struct pt_regs *regs, unsigned int n);
unsigned long mn_kprobe_caller(struct pt_regs *regs);

#endif
