// SPDX-License-Identifier: GPL-2.0
/* One interface to kprobes and kretprobes, which turns a failure into a sentence for the user. */

#include <linux/log2.h>
#include <linux/ptrace.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "compat.h"
#include "lib/budget.h"
#include "lib/context.h"
#include "lib/kprobe.h"
#include "lib/params.h"

#if defined(CONFIG_KRETPROBES) && (defined(CONFIG_X86_64) || defined(CONFIG_ARM64))

unsigned long mn_kprobe_argument(struct pt_regs *regs, unsigned int n)
{
	return regs_get_kernel_argument(regs, n);
}

/* The return address, at a function's entry. */
unsigned long mn_kprobe_caller(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return READ_ONCE_NOCHECK(*(unsigned long *)kernel_stack_pointer(regs));
#endif
}

/* A CPU that is not online has no buffer, and fires no tracepoint either. */
static bool can_run(void)
{
	return cpu_online(smp_processor_id());
}

static int handle_call(struct kprobe *probe, struct pt_regs *regs)
{
	if (can_run())
		container_of(probe, struct mn_kprobe, probe.kp)->on_call(regs, NULL);
	return 0;
}

/* NULL if the kprobe was detached while the function ran. */
static const struct mn_kprobe *kprobe_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = get_kretprobe(instance);

	return probe && can_run() ? container_of(probe, struct mn_kprobe, probe) : NULL;
}

static int handle_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mn_kprobe *kprobe = kprobe_of(instance);

	return !(kprobe && kprobe->on_call(regs, instance->data));
}

static int handle_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mn_kprobe *kprobe = kprobe_of(instance);

	if (kprobe)
		kprobe->on_return(regs_return_value(regs), instance->data);
	return 0;
}

/* What the kernel allocates for the calls that a kretprobe can follow at once. */
static s64 instances_bytes(const struct kretprobe *probe)
{
	const size_t each = sizeof(struct kretprobe_instance) + probe->data_size;
	const size_t ring = roundup_pow_of_two(probe->maxactive) * sizeof(void *);
	const unsigned int cpus = num_possible_cpus();

	if (!MN_KRETPROBES_HAVE_RINGS)
		return probe->maxactive * kmalloc_size_roundup(each);
	return cpus * PAGE_ALIGN(ring + DIV_ROUND_UP(probe->maxactive, cpus) * each);
}

static int do_register(struct mn_kprobe *kprobe, u32 flags)
{
	int err;

	kprobe->probe = (struct kretprobe) { .kp.symbol_name = kprobe->symbol, .kp.flags = flags };
	if (!kprobe->on_return) {
		kprobe->probe.kp.pre_handler = handle_call;
		return register_kprobe(&kprobe->probe.kp);
	}
	kprobe->probe.entry_handler = handle_entry;
	kprobe->probe.handler = handle_return;
	kprobe->probe.data_size = kprobe->data_size;
	/* A call may sleep in reclaim, so there can be more under way than CPUs. */
	kprobe->probe.maxactive = 4 * num_online_cpus() + 64;
	err = register_kretprobe(&kprobe->probe);
	if (!err)
		mn_budget_add(MN_BUDGET_OTHER, instances_bytes(&kprobe->probe));
	return err;
}

static void do_unregister(struct mn_kprobe *kprobe)
{
	if (!kprobe->on_return) {
		unregister_kprobe(&kprobe->probe.kp);
		return;
	}
	unregister_kretprobe(&kprobe->probe);
	mn_budget_add(MN_BUDGET_OTHER, -instances_bytes(&kprobe->probe));
}

#else

unsigned long mn_kprobe_argument(struct pt_regs *regs, unsigned int n)
{
	return 0;
}

unsigned long mn_kprobe_caller(struct pt_regs *regs)
{
	return 0;
}

static int do_register(struct mn_kprobe *kprobe, u32 flags)
{
	return -EOPNOTSUPP;
}

static void do_unregister(struct mn_kprobe *kprobe)
{
}

#endif

/*
 * Without ftrace an x86 kprobe is a breakpoint, which the kernel enters like an
 * NMI. None of the probed functions may be called from a real one.
 */
enum memnode_context mn_kprobe_context(void)
{
	return in_nmi() ? mn_interrupted_context() : mn_context();
}

/* It only grows, and its entries are static, so readers need no protection. */
static LIST_HEAD(known_kprobes);

/* Whether @address is the entry of a probed function, or just past a breakpoint there. */
bool mn_is_kprobe_address(unsigned long address)
{
	const struct mn_kprobe *kprobe;

	list_for_each_entry_lockless(kprobe, &known_kprobes, link) {
		const unsigned long entry = (unsigned long)READ_ONCE(kprobe->probe.kp.addr);

		if (entry && address - entry <= 1)
			return true;
	}
	return false;
}

static const char *register_or_explain(struct mn_kprobe *kprobe, u32 flags)
{
	if (READ_ONCE(mn_params.no_hooks))
		return "The module parameter no_hooks is set.";

	if (!kprobe->link.next)
		list_add_rcu(&kprobe->link, &known_kprobes);
	switch (do_register(kprobe, flags)) {
	case 0:
		return NULL;
	case -EOPNOTSUPP:
		return "This needs kprobes (CONFIG_KRETPROBES), on x86-64 or arm64.";
	case -ENOMEM:
		return "There was no memory for the kprobe.";
	case -ENOENT:
		return "The function to probe is not in this kernel.";
	default:
		return "The kernel refused a kprobe on the function.";
	}
}

/* A failure is only a gap in coverage, which @kprobe->gap explains. */
void mn_kprobe_attach(struct mn_kprobe *kprobe)
{
	kprobe->gap = register_or_explain(kprobe, 0);
}

/* When this returns, no handler is running. */
void mn_kprobe_detach(struct mn_kprobe *kprobe)
{
	if (kprobe->gap)
		return;
	do_unregister(kprobe);
	kprobe->missed = mn_kprobe_missed(kprobe);
	kprobe->probe.nmissed = 0;
	kprobe->probe.kp.nmissed = 0;
}

/* What @kprobe->gap would be after attaching. @kprobe must be detached, and does not fire. */
const char *mn_kprobe_try(struct mn_kprobe *kprobe)
{
	const char *gap = register_or_explain(kprobe, KPROBE_FLAG_DISABLED);

	if (!gap)
		do_unregister(kprobe);
	return gap;
}

u64 mn_kprobe_missed(const struct mn_kprobe *kprobe)
{
	return kprobe->missed + (u32)READ_ONCE(kprobe->probe.nmissed) +
	       READ_ONCE(kprobe->probe.kp.nmissed);
}
