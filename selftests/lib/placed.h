/* SPDX-License-Identifier: GPL-2.0 */
/* Memory whose place is known. */
#ifndef SELFTESTS_PLACED_H
#define SELFTESTS_PLACED_H

#include <stddef.h>
#include <stdint.h>

#define HUGE_BYTES (2UL << 20)

void bind_to_node(void *memory, size_t bytes, int node);
/* Private base pages that are bound to @node, and present. */
char *pages_at_home(size_t count, int node);
/* Touches base pages of any mapping, so that new ones are on @node. */
void touch_on_node(char *memory, size_t count, int node);
/* One transparent huge page, or NULL if the kernel gives none. */
char *huge_page_at_home(int node);
/* Sets the size of a node's pool of hugetlb pages, and returns the old one. */
uint64_t set_hugetlb_pool(int node, uint64_t pages);
/* According to the caller's page tables. */
int64_t pfn_of(const void *address);

#endif
