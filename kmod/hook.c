// SPDX-License-Identifier: GPL-2.0

#include <linux/ptrace.h>

#include "hook.h"
#include "lane.h"
#include "params.h"

#if defined(CONFIG_KRETPROBES) && (defined(CONFIG_X86_64) || defined(CONFIG_ARM64))

unsigned long mn_hook_argument(struct pt_regs *regs, unsigned int n)
{
	return regs_get_kernel_argument(regs, n);
}

/* The return address, at a function's entry. */
unsigned long mn_hook_caller(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return READ_ONCE_NOCHECK(*(unsigned long *)kernel_stack_pointer(regs));
#endif
}

/* A CPU that is not online has no lane, and fires no tracepoint either. */
static bool can_run(void)
{
	return cpu_online(smp_processor_id());
}

static int handle_call(struct kprobe *probe, struct pt_regs *regs)
{
	if (can_run())
		container_of(probe, struct mn_hook, probe.kp)->on_call(regs, NULL);
	return 0;
}

/* NULL if the hook was detached while the function ran. */
static const struct mn_hook *hook_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = get_kretprobe(instance);

	return probe && can_run() ? container_of(probe, struct mn_hook, probe) : NULL;
}

static int handle_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mn_hook *hook = hook_of(instance);

	return !(hook && hook->on_call(regs, instance->data));
}

static int handle_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct mn_hook *hook = hook_of(instance);

	if (hook)
		hook->on_return(regs_return_value(regs), instance->data);
	return 0;
}

static int register_hook(struct mn_hook *hook, u32 flags)
{
	hook->probe = (struct kretprobe) { .kp = { .symbol_name = hook->symbol, .flags = flags } };
	if (!hook->on_return) {
		hook->probe.kp.pre_handler = handle_call;
		return register_kprobe(&hook->probe.kp);
	}
	hook->probe.entry_handler = handle_entry;
	hook->probe.handler = handle_return;
	hook->probe.data_size = hook->data_size;
	/* A call may sleep in reclaim, so there can be more under way than CPUs. */
	hook->probe.maxactive = 4 * num_online_cpus() + 64;
	return register_kretprobe(&hook->probe);
}

static void unregister_hook(struct mn_hook *hook)
{
	if (hook->on_return)
		unregister_kretprobe(&hook->probe);
	else
		unregister_kprobe(&hook->probe.kp);
}

#else

unsigned long mn_hook_argument(struct pt_regs *regs, unsigned int n)
{
	return 0;
}

unsigned long mn_hook_caller(struct pt_regs *regs)
{
	return 0;
}

static int register_hook(struct mn_hook *hook, u32 flags)
{
	return -EOPNOTSUPP;
}

static void unregister_hook(struct mn_hook *hook)
{
}

#endif

/*
 * Without ftrace an x86 kprobe is a breakpoint, which the kernel enters like an
 * NMI. None of the hooked functions may be called from a real one.
 */
enum memnode_context mn_hook_context(void)
{
	return in_nmi() ? mn_interrupted_context() : mn_context();
}

/* Whether @address is the entry of @hook's function, or just past a breakpoint there. */
bool mn_hook_is_at(const struct mn_hook *hook, unsigned long address)
{
	const unsigned long entry = (unsigned long)READ_ONCE(hook->probe.kp.addr);

	return entry && address - entry <= 1;
}

static const char *register_or_explain(struct mn_hook *hook, u32 flags)
{
	if (READ_ONCE(mn_params.no_hooks))
		return "The module parameter no_hooks is set.";

	switch (register_hook(hook, flags)) {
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

/* A failure is only a gap in coverage, which @hook->gap explains. */
void mn_hook_attach(struct mn_hook *hook)
{
	hook->gap = register_or_explain(hook, 0);
}

/* When this returns, no handler is running. */
void mn_hook_detach(struct mn_hook *hook)
{
	if (hook->gap)
		return;
	unregister_hook(hook);
	hook->missed = mn_hook_missed(hook);
	hook->probe.nmissed = 0;
	hook->probe.kp.nmissed = 0;
}

/* For a detached hook, the gap that attaching it would leave. It never fires here. */
const char *mn_hook_try(struct mn_hook *hook)
{
	const char *gap = register_or_explain(hook, KPROBE_FLAG_DISABLED);

	if (!gap)
		unregister_hook(hook);
	return gap;
}

u64 mn_hook_missed(const struct mn_hook *hook)
{
	return hook->missed + (u32)READ_ONCE(hook->probe.nmissed) +
	       READ_ONCE(hook->probe.kp.nmissed);
}
