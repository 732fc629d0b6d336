// SPDX-License-Identifier: GPL-2.0
/* Adds up amounts by node. */
#include "model/spread.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

void spread_add(struct spread *spread, int node, uint64_t amount)
{
	size_t i = 0;

	if (!amount)
		return;
	while (i < spread->count && spread->shares[i].node < node)
		i++;
	if (i == spread->count || spread->shares[i].node != node) {
		array_push(spread->shares, spread->count)->node = node;
		memmove(&spread->shares[i + 1], &spread->shares[i],
			(spread->count - i - 1) * sizeof(*spread->shares));
		spread->shares[i] = (struct node_share){ .node = node };
	}
	spread->shares[i].amount += amount;
}

void spread_merge(struct spread *spread, const struct spread *other)
{
	for_each_share(share, other)
		spread_add(spread, share->node, share->amount);
}

void spread_raise(struct spread *spread, const struct spread *other)
{
	for_each_share(share, other) {
		uint64_t own = spread_on(spread, share->node);

		if (share->amount > own)
			spread_add(spread, share->node, share->amount - own);
	}
}

void spread_scale(struct spread *spread, uint64_t total)
{
	const double old = (double)spread_total(spread);
	struct spread scaled = {};

	for_each_share(share, spread)
		spread_add(&scaled, share->node,
			   (uint64_t)((double)share->amount / old *
				      (double)total));
	spread_free(spread);
	*spread = scaled;
}

uint64_t spread_on(const struct spread *spread, int node)
{
	for_each_share(share, spread) {
		if (share->node == node)
			return share->amount;
	}
	return 0;
}

uint64_t spread_total(const struct spread *spread)
{
	uint64_t total = 0;

	for_each_share(share, spread)
		total += share->amount;
	return total;
}

int spread_top(const struct spread *spread)
{
	struct node_share top = { NO_NODE, 0 };

	for_each_share(share, spread) {
		if (share->amount > top.amount)
			top = *share;
	}
	return top.node;
}

void spread_free(struct spread *spread)
{
	free(spread->shares);
	*spread = (struct spread){};
}
