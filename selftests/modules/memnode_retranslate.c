// SPDX-License-Identifier: GPL-2.0
/*
 * Lets an x86 guest survive on QEMU's parallel CPUs. Text patching puts a breakpoint
 * on an instruction for a moment. QEMU may keep its translation of that breakpoint
 * after the kernel has replaced it, and the kernel then dies of an int3 that nobody
 * owns. A write to the byte makes QEMU translate it again.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <asm/special_insns.h>
#include <asm/text-patching.h>

/* After this many traps in a row on a byte that is still int3, it is a real one. */
#define MAX_RETRIES 100000

static DEFINE_PER_CPU(unsigned int, retries);

/*
 * Interrupts are off. The write is atomic, so it cannot undo another CPU's patch.
 * write_cr0() would refuse to clear WP.
 */
static void rewrite_byte(u8 *text)
{
	const unsigned long cr0 = read_cr0();

	asm volatile("mov %1, %%cr0\n\t"
		     "lock orb $0, %0\n\t"
		     "mov %2, %%cr0"
		     : "+m"(*text)
		     : "r"(cr0 & ~X86_CR0_WP), "r"(cr0)
		     : "cc", "memory");
}

static int retry_breakpoint(struct notifier_block *block, unsigned long event, void *data)
{
	const struct die_args *args = data;
	u8 *text;

	if (event != DIE_INT3 || user_mode(args->regs))
		return NOTIFY_DONE;

	text = (u8 *)args->regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*text) != INT3_INSN_OPCODE)
		this_cpu_write(retries, 0);
	else if (this_cpu_inc_return(retries) > MAX_RETRIES)
		return NOTIFY_DONE;

	rewrite_byte(text);
	args->regs->ip = (unsigned long)text;
	return NOTIFY_STOP;
}

static struct notifier_block breakpoint_notifier = {
	.notifier_call = retry_breakpoint,
	.priority = INT_MIN,
};

/* There is no exit: the guest needs this until it powers off. */
static int __init retranslate_init(void)
{
	return register_die_notifier(&breakpoint_notifier);
}
module_init(retranslate_init);

MODULE_DESCRIPTION("Retries the stale breakpoints of QEMU's parallel CPUs");
MODULE_LICENSE("GPL");
