// SPDX-License-Identifier: GPL-2.0
/*
 * Lets an x86 guest survive on QEMU's parallel CPUs. Text patching puts a breakpoint
 * on an instruction for a moment, and QEMU may keep its translation of that breakpoint
 * after the kernel has replaced it. The kernel then dies of an int3 that nobody owns,
 * or takes it for that of a kprobe at the same address. A die notifier is too late
 * for the second case, so this puts entry.S in front of the kernel's handler.
 */
#include <linux/cpumask.h>
#include <linux/module.h>
#include <asm/desc.h>
#include <asm/special_insns.h>
#include <asm/trapnr.h>

#include "entry.h"

module_param(stale_breakpoints, uint, 0444);
MODULE_PARM_DESC(stale_breakpoints, "How many have been retried");

/* write_cr0() would refuse to clear WP. */
static void set_cr0(unsigned long value)
{
	asm volatile("mov %0, %%cr0" : : "r"(value) : "memory");
}

/* The IDT is read-only. */
static void redirect_gate(gate_desc *gate, unsigned long entry)
{
	const unsigned long cr0 = read_cr0();

	local_irq_disable();
	set_cr0(cr0 & ~X86_CR0_WP);
	gate->offset_low = entry;
	gate->offset_middle = entry >> 16;
	gate->offset_high = entry >> 32;
	set_cr0(cr0);
	local_irq_enable();
}

/* There is no exit: the guest needs this until it powers off. */
static int __init retranslate_init(void)
{
	struct desc_ptr idt;
	gate_desc *gate;

	/* The CPUs share the IDT, and with PTI a user's int3 could not reach a module. */
	if (num_online_cpus() > 1 || boot_cpu_has(X86_FEATURE_PTI))
		return -EOPNOTSUPP;

	store_idt(&idt);
	gate = (gate_desc *)idt.address + X86_TRAP_BP;
	kernel_int3 = gate_offset(gate);
	redirect_gate(gate, (unsigned long)retranslate_int3);
	return 0;
}
module_init(retranslate_init);

MODULE_DESCRIPTION("Retries the stale breakpoints of QEMU's parallel CPUs");
MODULE_LICENSE("GPL");
