/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a mapping, or of a segment, is swapped out. */
#ifndef MEMNODE_SOURCE_WHERE_SWAP_H
#define MEMNODE_SOURCE_WHERE_SWAP_H

#include "source/where/process.h"

struct vma_swap {
	bool shared; /* it is a MAP_SHARED mapping */
	bool inherited; /* other processes may have the same pages */
	uint64_t pages; /* with those of a segment that it maps */
};

/* If not, nothing is swapped out, and the rest need not be called. */
bool swap_is_in_use(void);

/* Returns a new array, with an element for each of @vmas; zeros for one that is gone. */
struct vma_swap *swap_of_vmas(const struct vmas *vmas, uint64_t page_size);

/* Whether files of @fd's file system are swapped, rather than written back. */
bool swap_backs(int fd);

/* The swapped pages of such a file, of which @resident others are in memory. */
struct value swap_of_file(int fd, uint64_t resident);

#endif
