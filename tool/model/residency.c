// SPDX-License-Identifier: GPL-2.0
/* Adds up pages by their home node, for "memnodectl where". */
#include "model/residency.h"

#include <stdlib.h>

#include "util/alloc.h"

const char *holding_kind_name(enum holding_kind kind)
{
	static const char *const names[] = {
		[HOLDING_PRIVATE] = "private",
		[HOLDING_FILE] = "whole",
		[HOLDING_MAPPED] = "mapped",
	};

	return names[kind];
}

struct spread residency_total(const struct residency *residency)
{
	struct spread total = {};

	for (size_t i = 0; i < residency->nr_holdings; i++)
		spread_merge(&total, &residency->holdings[i].spread);
	return total;
}

void residency_free(struct residency *residency)
{
	for (size_t i = 0; i < residency->nr_holdings; i++) {
		free(residency->holdings[i].comm);
		free(residency->holdings[i].name);
		spread_free(&residency->holdings[i].spread);
	}
	free(residency->holdings);
	free(residency->target);
	strings_free(&residency->warnings);
}
