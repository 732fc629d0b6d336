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

struct value residency_swapped(const struct residency *residency)
{
	uint64_t total = 0;

	for (size_t i = 0; i < residency->nr_holdings; i++) {
		if (!residency->holdings[i].swapped.type)
			return (struct value){};
		total += residency->holdings[i].swapped.number;
	}
	return number_value(total);
}

static int largest_first(const void *first, const void *second)
{
	const struct holding *a = first, *b = second;
	uint64_t size_a = spread_total(&a->spread) + a->swapped.number;
	uint64_t size_b = spread_total(&b->spread) + b->swapped.number;

	if (size_a != size_b)
		return COMPARE(size_b, size_a);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->file.inode, b->file.inode);
}

void residency_sort(struct residency *residency)
{
	array_sort(residency->holdings, residency->nr_holdings, largest_first);
}

void residency_free(struct residency *residency)
{
	for (size_t i = 0; i < residency->nr_holdings; i++) {
		free(residency->holdings[i].comm);
		free(residency->holdings[i].path);
		free(residency->holdings[i].name);
		spread_free(&residency->holdings[i].spread);
	}
	free(residency->holdings);
	free(residency->target);
	strings_free(&residency->warnings);
}
