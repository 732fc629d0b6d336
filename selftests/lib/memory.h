/* SPDX-License-Identifier: GPL-2.0 */
/* Anonymous memory, and what the kernel itself says about memory. */
#ifndef SELFTESTS_MEMORY_H
#define SELFTESTS_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* Untouched, and never backed by huge pages. */
char *map_base_pages(size_t count);
void touch_pages(char *memory, size_t count);
int64_t pages_on_node(char *memory, size_t count, int node);
void move_pages_to(char *memory, size_t count, int node);
/* Has every CPU let go of the pages that wait in its LRU batches. */
void drain_lru_batches(void);
/* Free memory, with the pages on the CPUs' own lists. */
int64_t free_bytes(void);

#endif
