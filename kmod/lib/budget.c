// SPDX-License-Identifier: GPL-2.0
/* Allocation that is counted by purpose, and that fails rather than harm the system. */

#include <linux/atomic.h>
#include <linux/mm.h>
#include <linux/nodemask.h>
#include <linux/slab.h>

#include "lib/budget.h"

static atomic64_t spent[MN_NR_BUDGETS];

/* If vmalloc rounded up to huge pages, a mapped page follows in place of the guard page. */
static size_t real_size(const void *memory, size_t size)
{
	if (!is_vmalloc_addr(memory))
		return kmalloc_size_roundup(size);
	if (size > PMD_SIZE && vmalloc_to_page(memory + PAGE_ALIGN(size)))
		return ALIGN(size, PMD_SIZE);
	return PAGE_ALIGN(size);
}

/*
 * Zeroed memory on @node, or on the nearest node that has kernel memory. It fails rather
 * than call the OOM killer. The first try falls back to vmalloc instead of compacting.
 */
void *mn_zalloc(enum mn_budget budget, size_t size, int node)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	void *memory;

	if (node != NUMA_NO_NODE && !node_online(node))
		node = NUMA_NO_NODE;

	memory = kvzalloc_node(size, gfp | __GFP_NORETRY, node);
	if (!memory)
		memory = kvzalloc_node(size, gfp | __GFP_RETRY_MAYFAIL, node);
	if (memory)
		atomic64_add(real_size(memory, size), &spent[budget]);
	return memory;
}

void mn_free(enum mn_budget budget, const void *memory, size_t size)
{
	if (!memory)
		return;
	atomic64_sub(real_size(memory, size), &spent[budget]);
	kvfree(memory);
}

/* For memory that the kernel allocates or frees on our behalf. */
void mn_budget_add(enum mn_budget budget, s64 bytes)
{
	atomic64_add(bytes, &spent[budget]);
}

u64 mn_budget_bytes(enum mn_budget budget)
{
	return atomic64_read(&spent[budget]);
}

/* Lets a hopeless request fail before it has emptied the page cache. */
bool mn_budget_affords(u64 bytes)
{
	return (bytes >> PAGE_SHIFT) < si_mem_available();
}
