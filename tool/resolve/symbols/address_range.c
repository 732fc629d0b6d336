// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/address_range.h"

int address_range_compare(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

const void *address_range_find(const void *array, size_t count, size_t size,
			       uint64_t address)
{
	const struct address_range *best = NULL;
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct address_range *range =
			(const void *)((const char *)array + middle * size);

		if (range->start <= address) {
			best = range;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return best && address < best->end ? best : NULL;
}
