// SPDX-License-Identifier: GPL-2.0
/* Sources that recycle without calling an allocator, as network drivers do. */
#include <linux/skbuff.h>
#ifdef HAVE_POOL_HELPERS
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

#include "batch.h"

#define POOL_RING_SIZE 1024
#define FRAGMENT_BYTES 1024
#define NAPI_BUDGET 64

#ifdef CONFIG_PAGE_POOL
static int create_pool(struct batch *batch)
{
	struct page_pool_params params = {
		.pool_size = POOL_RING_SIZE,
		.nid = batch->node,
	};

	batch->pool = page_pool_create(&params);
	return PTR_ERR_OR_ZERO(batch->pool);
}

static void destroy_pool(struct batch *batch)
{
	page_pool_destroy(batch->pool);
}

static noinline void *exerciser_pool_alloc(const struct batch *batch)
{
	return address_or_null(page_pool_alloc_pages(batch->pool, batch->gfp));
}

static void recycle_page(const struct batch *batch, void *item)
{
	page_pool_put_full_page(batch->pool, virt_to_page(item), false);
}

const struct source page_pool_source = {
	.open = create_pool,
	.close = destroy_pool,
	.alloc = exerciser_pool_alloc,
	.free = recycle_page,
};
#else
static int no_pool(struct batch *batch)
{
	return -EOPNOTSUPP;
}

const struct source page_pool_source = { .open = no_pool };
#endif

static noinline void *exerciser_build_skb(const struct batch *batch)
{
	struct sk_buff *skb = NULL;
	void *data;

	local_bh_disable();
	data = napi_alloc_frag(FRAGMENT_BYTES);
	if (data)
		skb = napi_build_skb(data, FRAGMENT_BYTES);
	if (data && !skb)
		skb_free_frag(data);
	local_bh_enable();
	return skb;
}

static noinline void exerciser_consume_skb(const struct batch *batch, void *item)
{
	local_bh_disable();
	napi_consume_skb(item, NAPI_BUDGET);
	local_bh_enable();
}

const struct source napi_source = {
	.alloc = exerciser_build_skb,
	.free = exerciser_consume_skb,
};
