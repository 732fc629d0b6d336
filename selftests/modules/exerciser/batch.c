// SPDX-License-Identifier: GPL-2.0
/* Runs allocations and frees, in the calling task or from a timer. */
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "batch.h"

#define ITEMS_PER_CALL 32
#define TIMER_PERIOD_NS (200 * NSEC_PER_USEC)
#define HIGHEST_ORDER 10

#ifndef HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode)		\
	do {							\
		struct hrtimer *__timer = (timer);		\
								\
		hrtimer_init(__timer, clock, mode);		\
		__timer->function = (callback);			\
	} while (0)
#endif

static const struct source *const sources[NR_SOURCES] = {
	[FROM_PAGES]		= &page_source,
	[FROM_SPLIT_PAGES]	= &split_source,
	[FROM_EXACT_PAGES]	= &exact_source,
	[FROM_BULK_PAGES]	= &bulk_page_source,
	[FROM_CONTIGUOUS]	= &contiguous_source,
	[FROM_VMALLOC]		= &vmalloc_source,
	[FROM_KMALLOC]		= &kmalloc_source,
	[FROM_KSTRDUP]		= &kstrdup_source,
	[FROM_KVMALLOC]		= &kvmalloc_source,
	[FROM_CACHE]		= &cache_source,
	[FROM_BULK_CACHE]	= &bulk_cache_source,
	[FROM_PAGE_POOL]	= &page_pool_source,
	[FROM_NAPI_CACHE]	= &napi_source,
	[FROM_NUMBERED_SITES]	= &numbered_source,
	[FROM_CLONES]		= &clone_source,
};

static gfp_t gfp_of(u32 flags)
{
	return (flags & ATOMIC ? GFP_ATOMIC : GFP_KERNEL) | __GFP_NOWARN |
	       (flags & THISNODE ? __GFP_THISNODE : 0) |
	       (flags & ZEROED ? __GFP_ZERO : 0) |
	       (flags & COMPOUND ? __GFP_COMP : 0) |
	       (flags & MOVABLE ? __GFP_MOVABLE : 0) |
	       (flags & RECLAIMABLE ? __GFP_RECLAIMABLE : 0);
}

int batch_create(struct batch *batch, const struct exerciser_spec *spec)
{
	const struct source *source;
	int error;

	if (spec->source >= NR_SOURCES || spec->order > HIGHEST_ORDER ||
	    spec->node >= MAX_NUMNODES || !spec->capacity)
		return -EINVAL;
	if (spec->flags & ON_NODE && !node_online(spec->node))
		return -ENODEV;

	batch->spec = *spec;
	batch->gfp = gfp_of(spec->flags);
	batch->node = spec->flags & ON_NODE ? spec->node : NUMA_NO_NODE;
	batch->items = vzalloc(array_size(spec->capacity, sizeof(void *)));
	if (!batch->items)
		return -ENOMEM;

	source = sources[spec->source];
	error = source->open ? source->open(batch) : 0;
	if (error)
		vfree(batch->items);
	else
		batch->source = source;
	return error;
}

/* These two return how many items they handled, or an error. */
static noinline int exerciser_fill(struct batch *batch, u32 count)
{
	const struct source *source = batch->source;
	void **items = batch->items + batch->head;

	if (count > batch->spec.capacity - batch->head)
		return -ENOSPC;
	if (source->alloc_many) {
		count = source->alloc_many(batch, items, count);
	} else {
		items[0] = source->alloc(batch);
		count = !!items[0];
	}
	/* Pairs with exerciser_drain(), which may run in the timer. */
	smp_store_release(&batch->head, batch->head + count);
	return count ?: -ENOMEM;
}

static noinline int exerciser_drain(struct batch *batch, u32 count,
				    enum exerciser_disposal how)
{
	const struct source *source = batch->source;
	void **items = batch->items + batch->tail;
	/* Pairs with exerciser_fill(). */
	u32 live = smp_load_acquire(&batch->head) - batch->tail;
	int error = 0;

	count = min3(count, live, (u32)ITEMS_PER_CALL);
	if (!count)
		return -ENODATA;
	if (how != BY_PLAIN_FREE)
		error = source->dispose ? source->dispose(how, items, count) :
					  -EOPNOTSUPP;
	else
		for (u32 i = 0; i < count; i++)
			source->free(batch, items[i]);
	if (error)
		return error;
	batch->tail += count;
	return count;
}

/* Does a little of @job, and returns whether there is more. */
static bool advance(struct batch *batch, struct job *job)
{
	struct exerciser_step *step = &job->step;
	int done;

	if (!step->count)
		return false;
	done = job->freeing ?
		exerciser_drain(batch, step->count, step->disposal) :
		exerciser_fill(batch, step->count);
	if (done < 0) {
		job->error = done;
		return done == -ENODATA && step->background;
	}
	step->count -= done;
	return true;
}

static enum hrtimer_restart exerciser_tick(struct hrtimer *timer)
{
	struct batch *batch = container_of(timer, struct batch, timer);

	if (!advance(batch, &batch->timer_job)) {
		complete(&batch->timer_done);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, TIMER_PERIOD_NS);
	return HRTIMER_RESTART;
}

void batch_stop_timer(struct batch *batch)
{
	if (batch->timer_in_use)
		hrtimer_cancel(&batch->timer);
	batch->timer_in_use = false;
}

static int run_in_timer(struct batch *batch, const struct job *job)
{
	enum hrtimer_mode mode = job->step.context == IN_HARDIRQ ?
		HRTIMER_MODE_REL_PINNED_HARD : HRTIMER_MODE_REL_PINNED_SOFT;

	if (!job->freeing && (job->step.background || !(batch->spec.flags & ATOMIC)))
		return -EINVAL;

	batch->timer_job = *job;
	batch->timer_in_use = true;
	init_completion(&batch->timer_done);
	hrtimer_setup(&batch->timer, exerciser_tick, CLOCK_MONOTONIC, mode);
	hrtimer_start(&batch->timer, TIMER_PERIOD_NS, mode);
	if (job->step.background)
		return 0;

	/* Spin, so that there is a task to blame by mistake. */
	while (!completion_done(&batch->timer_done))
		cond_resched();
	batch_stop_timer(batch);
	return batch->timer_job.error;
}

int batch_run(struct batch *batch, const struct job *job)
{
	struct job own = *job;

	if (job->step.context >= NR_CONTEXTS || job->step.disposal >= NR_DISPOSALS)
		return -EINVAL;
	if (batch->timer_in_use && (job->freeing || job->step.context != IN_TASK))
		return -EBUSY;
	if (job->step.context != IN_TASK)
		return run_in_timer(batch, job);

	own.step.background = false;
	while (advance(batch, &own))
		cond_resched();
	return own.error;
}

void batch_destroy(struct batch *batch)
{
	batch_stop_timer(batch);
	while (exerciser_drain(batch, U32_MAX, BY_PLAIN_FREE) > 0)
		cond_resched();
	if (batch->source->close)
		batch->source->close(batch);
	vfree(batch->items);
}
