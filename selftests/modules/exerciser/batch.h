/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EXERCISER_BATCH_H
#define EXERCISER_BATCH_H

#include <linux/completion.h>
#include <linux/gfp.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/mutex.h>

#include "ioctl.h"

/* An item is the kernel address of its memory. */
struct batch {
	struct mutex lock;	/* serialises ioctls */
	struct exerciser_spec spec;
	const struct source *source;
	struct page_pool *pool;
	gfp_t gfp;
	int node;

	/* Only the allocator moves head, and only the freer tail. */
	void **items;
	u32 head, tail;

	struct hrtimer timer;
	bool timer_in_use;
	struct job {
		struct exerciser_step step;
		bool freeing;
		int error;
	} timer_job;
	struct completion timer_done;
};

/* A source has alloc() or alloc_many(), which may give fewer than asked. */
struct source {
	int (*open)(struct batch *batch);
	void (*close)(struct batch *batch);
	void *(*alloc)(const struct batch *batch);
	u32 (*alloc_many)(const struct batch *batch, void **items, u32 count);
	void (*free)(const struct batch *batch, void *item);
	/* For the disposals other than BY_PLAIN_FREE. */
	int (*dispose)(enum exerciser_disposal how, void **items, u32 count);
};

extern const struct source page_source, split_source, exact_source;
extern const struct source bulk_page_source, contiguous_source, vmalloc_source;
extern const struct source kmalloc_source, kstrdup_source, kvmalloc_source;
extern const struct source cache_source, bulk_cache_source;
extern const struct source page_pool_source, napi_source;
extern const struct source numbered_source, clone_source;

int batch_create(struct batch *batch, const struct exerciser_spec *spec);
int batch_run(struct batch *batch, const struct job *job);
void batch_stop_timer(struct batch *batch);
void batch_destroy(struct batch *batch);

static inline void *address_or_null(struct page *page)
{
	return page ? page_address(page) : NULL;
}

#endif
