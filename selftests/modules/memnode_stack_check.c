// SPDX-License-Identifier: GPL-2.0
/*
 * Runs memnode's stack cache on every allocation and free, and compares each
 * answer with stack_trace_save(). The counts are in the module's parameters.
 */

#include <linux/hash.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include <trace/events/kmem.h>

#include "core/stack/unwind.c"
#include "lib/tracepoint.c"

#define DEPTH_BITS	8
#define DECOY_WORDS	256

enum outcome { TASK_HITS, INTERRUPT_HITS, UNWOUND, WRONG, NR_OUTCOMES };

struct checker {
	struct mn_stack_cache stack_cache;
	struct mn_trace trace;
	unsigned long ips[2 * MN_MAX_DEPTH];
};

static struct checker *checkers;
static atomic64_t outcomes[NR_OUTCOMES];

/* The frames from @first_ip on, at most @limit of them, as a hash and their number. */
static unsigned long digest(const unsigned long *ips, unsigned int depth, unsigned long first_ip,
			    unsigned int limit)
{
	const unsigned long *end = ips + depth;
	unsigned int nr;
	u64 hash = 0;

	while (ips < end && *ips != first_ip)
		ips++;
	for (nr = 0; ips < end && nr < limit; nr++)
		hash = (hash ^ hash >> 32 ^ *ips++) * GOLDEN_RATIO_64;
	return (hash >> 24) << DEPTH_BITS | nr;
}

static noinline unsigned long remembered(struct checker *checker, unsigned long first_ip)
{
	const unsigned long *base = __builtin_frame_address(0);
	struct mn_trace *trace = &checker->trace;
	unsigned long value;
	const bool known = mn_stack_cache_find(&checker->stack_cache, base, !in_task(), &value);

	atomic64_inc(&outcomes[!known ? UNWOUND : in_task() ? TASK_HITS : INTERRUPT_HITS]);
	if (known)
		return value;
	mn_unwind(trace, base, in_task() ? MN_WHOLE_STACK : 0);
	value = digest(trace->ips, trace->depth, first_ip, MN_MAX_DEPTH);
	mn_stack_cache_add(&checker->stack_cache, trace, base, !in_task(), value);
	return value;
}

/* A task's stack must be whole. An interrupt's ends early, but must not be empty. */
static void check(unsigned long first_ip)
{
	unsigned long flags, ours;
	struct checker *checker;
	unsigned int depth, limit;

	if (in_nmi())
		return;
	local_irq_save(flags);
	checker = &checkers[smp_processor_id()];
	ours = remembered(checker, first_ip);
	depth = stack_trace_save(checker->ips, ARRAY_SIZE(checker->ips), 0);
	limit = in_task() && depth < MN_MAX_DEPTH ? depth : ours % BIT(DEPTH_BITS);
	if (!limit || ours != digest(checker->ips, depth, first_ip, limit))
		atomic64_inc(&outcomes[WRONG]);
	local_irq_restore(flags);
}

static void page_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp, int type)
{
	check(_RET_IP_);
}

static void page_free(void *data, struct page *page, unsigned int order)
{
	check(_RET_IP_);
}

static void cache_alloc(void *data, unsigned long ip, const void *object, struct kmem_cache *cache,
			gfp_t gfp, int node)
{
	check(_RET_IP_);
}

static void cache_free(void *data, unsigned long ip, const void *object,
		       const struct kmem_cache *cache)
{
	check(_RET_IP_);
}

static struct mn_tracepoint points[] = {
	MN_TRACEPOINT(mm_page_alloc, page_alloc),
	MN_TRACEPOINT(mm_page_free, page_free),
	MN_TRACEPOINT(kmem_cache_alloc, cache_alloc),
	MN_TRACEPOINT(kmem_cache_free, cache_free),
};

static unsigned long decoy[DECOY_WORDS];

/*
 * A frame of variable size. A small one photographs the stack above it; a large
 * one holds that picture, in which its caller's return address is out of date.
 */
static noinline void allocate_under(size_t bytes, bool photograph)
{
	unsigned long *area = __builtin_alloca(bytes);
	const unsigned long *end = task_stack_page(current) + THREAD_SIZE;
	unsigned int i;

	OPTIMIZER_HIDE_VAR(area);
	for (i = 0; photograph && i < DECOY_WORDS && area + i < end; i++)
		decoy[i] = READ_ONCE_NOCHECK(area[i]);
	if (!photograph)
		memcpy(area, decoy, sizeof(decoy));
	free_page(__get_free_page(GFP_KERNEL));
	barrier_data(area);
}

static noinline void first_caller(size_t bytes)
{
	allocate_under(bytes, true);
	barrier();
}

static noinline void second_caller(size_t bytes)
{
	allocate_under(bytes, false);
	barrier();
}

static int set_decoy(const char *text, const struct kernel_param *param)
{
	size_t small = 16, large = sizeof(decoy);

	OPTIMIZER_HIDE_VAR(small);
	OPTIMIZER_HIDE_VAR(large);
	first_caller(small);
	second_caller(large);
	return 0;
}

static int get_outcome(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%lld\n", atomic64_read(param->arg));
}

static const struct kernel_param_ops decoy_ops = { .set = set_decoy };
static const struct kernel_param_ops outcome_ops = { .get = get_outcome };

module_param_cb(decoy, &decoy_ops, NULL, 0200);
module_param_cb(task_hits, &outcome_ops, &outcomes[TASK_HITS], 0444);
module_param_cb(interrupt_hits, &outcome_ops, &outcomes[INTERRUPT_HITS], 0444);
module_param_cb(unwound, &outcome_ops, &outcomes[UNWOUND], 0444);
module_param_cb(wrong, &outcome_ops, &outcomes[WRONG], 0444);

static int __init stack_check_init(void)
{
	unsigned int cpu;
	int err;

	checkers = vzalloc(array_size(nr_cpu_ids, sizeof(*checkers)));
	if (!checkers)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		mn_stack_cache_reset(&checkers[cpu].stack_cache);
	err = mn_tracepoints_attach(points, ARRAY_SIZE(points));
	if (err)
		vfree(checkers);
	return err;
}

static void __exit stack_check_exit(void)
{
	mn_tracepoints_detach(points, ARRAY_SIZE(points));
	vfree(checkers);
}

module_init(stack_check_init);
module_exit(stack_check_exit);

MODULE_DESCRIPTION("Checks memnode's remembered stacks against the kernel's unwinder");
MODULE_LICENSE("GPL");
