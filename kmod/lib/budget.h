/* SPDX-License-Identifier: GPL-2.0 */
/* All memory that tracking needs is allocated here, and counted by purpose for STATUS_GET. */
#ifndef MN_BUDGET_H
#define MN_BUDGET_H

#include <linux/types.h>

enum mn_budget {
	MN_BUDGET_RECORDS,
	MN_BUDGET_OBJECTS,
	MN_BUDGET_NODES,
	MN_BUDGET_CPUS,
	MN_BUDGET_ACCESS,
	MN_BUDGET_OTHER,
	MN_NR_BUDGETS
};

void *mn_zalloc(enum mn_budget budget, size_t size, int node);
void mn_free(enum mn_budget budget, const void *memory, size_t size);
void mn_budget_add(enum mn_budget budget, s64 bytes);
u64 mn_budget_bytes(enum mn_budget budget);
bool mn_budget_affords(u64 bytes);

#endif
