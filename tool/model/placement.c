// SPDX-License-Identifier: GPL-2.0
/* Adds up pages by their home node, for "memnodectl where". */
#include "model/placement.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

void spread_add(struct spread *spread, int home, uint64_t pages)
{
	size_t i = 0;

	if (!pages)
		return;
	while (i < spread->count && spread->shares[i].home < home)
		i++;
	if (i == spread->count || spread->shares[i].home != home) {
		array_push(spread->shares, spread->count)->home = home;
		memmove(&spread->shares[i + 1], &spread->shares[i],
			(spread->count - i - 1) * sizeof(*spread->shares));
		spread->shares[i] = (struct node_share){ .home = home };
	}
	spread->shares[i].pages += pages;
}

void spread_merge(struct spread *spread, const struct spread *other)
{
	for (size_t i = 0; i < other->count; i++)
		spread_add(spread, other->shares[i].home,
			   other->shares[i].pages);
}

uint64_t spread_on(const struct spread *spread, int home)
{
	for (size_t i = 0; i < spread->count; i++) {
		if (spread->shares[i].home == home)
			return spread->shares[i].pages;
	}
	return 0;
}

uint64_t spread_total(const struct spread *spread)
{
	uint64_t total = 0;

	for (size_t i = 0; i < spread->count; i++)
		total += spread->shares[i].pages;
	return total;
}

void spread_free(struct spread *spread)
{
	free(spread->shares);
	*spread = (struct spread){};
}

const char *holding_kind_name(enum holding_kind kind)
{
	static const char *const names[] = {
		[HOLDING_PRIVATE] = "private",
		[HOLDING_FILE] = "whole",
		[HOLDING_MAPPED] = "mapped",
	};

	return names[kind];
}

struct spread placement_total(const struct placement *placement)
{
	struct spread total = {};

	for (size_t i = 0; i < placement->nr_holdings; i++)
		spread_merge(&total, &placement->holdings[i].spread);
	return total;
}

void placement_free(struct placement *placement)
{
	for (size_t i = 0; i < placement->nr_holdings; i++) {
		free(placement->holdings[i].comm);
		free(placement->holdings[i].name);
		spread_free(&placement->holdings[i].spread);
	}
	free(placement->holdings);
	free(placement->target);
	strings_free(&placement->warnings);
}
