// SPDX-License-Identifier: GPL-2.0
/* Probes that do nothing: the least that any tracker on these tracepoints costs. */
#include <linux/module.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#define MAX_TRACEPOINTS 8

static char *names[MAX_TRACEPOINTS];
static unsigned int nr_names;
module_param_array_named(tracepoints, names, charp, &nr_names, 0);
MODULE_PARM_DESC(tracepoints, "The tracepoints to probe");

static struct tracepoint *attached[MAX_TRACEPOINTS];
static unsigned int nr_attached;

/* Without CFI, as in Debian's kernels, it need not declare the arguments. */
static notrace void probe_nothing(void *data)
{
}

static void attach_if_named(struct tracepoint *point, void *data)
{
	if (match_string((const char *const *)names, nr_names, point->name) >= 0 &&
	    !tracepoint_probe_register(point, probe_nothing, NULL))
		attached[nr_attached++] = point;
}

static void detach_all(void)
{
	while (nr_attached)
		tracepoint_probe_unregister(attached[--nr_attached], probe_nothing, NULL);
	tracepoint_synchronize_unregister();
}

static int __init empty_init(void)
{
	for_each_kernel_tracepoint(attach_if_named, NULL);
	if (nr_attached == nr_names)
		return 0;
	detach_all();
	return -ENODEV;
}

module_init(empty_init);
module_exit(detach_all);
MODULE_DESCRIPTION("Empty tracepoint probes, for memnode's benchmark");
MODULE_LICENSE("GPL");
