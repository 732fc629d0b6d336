/* SPDX-License-Identifier: GPL-2.0 */
/* Sorted arrays whose elements each begin with a range of addresses. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_ADDRESS_RANGE_H
#define MEMNODE_RESOLVE_SYMBOLS_ADDRESS_RANGE_H

#include <stddef.h>
#include <stdint.h>

struct address_range {
	uint64_t start;
	uint64_t end; /* exclusive */
};

/* For qsort(), by start. */
int address_range_compare(const void *left, const void *right);

/* The last element to start at or before @address, if that holds it. */
const void *address_range_find(const void *array, size_t count, size_t size,
			       uint64_t address);

#endif
