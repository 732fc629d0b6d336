// SPDX-License-Identifier: GPL-2.0
/* Makes LOCKDOWN_PERF hold while it is loaded. Real lockdown cannot be undone. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/security.h>

/* A non-zero result leaves the call alone. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return (u32)regs_get_kernel_argument(regs, 0) != LOCKDOWN_PERF;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	regs_set_return_value(regs, -EPERM);
	return 0;
}

static struct kretprobe probe = {
	.kp.symbol_name = "security_locked_down",
	.entry_handler = on_entry,
	.handler = on_return,
};

static int __init lockdown_init(void)
{
	return register_kretprobe(&probe);
}
module_init(lockdown_init);

static void __exit lockdown_exit(void)
{
	unregister_kretprobe(&probe);
}
module_exit(lockdown_exit);

MODULE_DESCRIPTION("memnode test: lockdown that can be lifted");
MODULE_LICENSE("GPL");
