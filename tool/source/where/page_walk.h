/* SPDX-License-Identifier: GPL-2.0 */
/* A process's pages one by one. Nothing here faults a page in or moves it. */
#ifndef MEMNODE_SOURCE_WHERE_PAGE_WALK_H
#define MEMNODE_SOURCE_WHERE_PAGE_WALK_H

#include "model/placement.h"

struct page_facts {
	struct page_place place;
	uint64_t pfn; /* 0 without CAP_SYS_ADMIN */
	bool of_file;
	bool exclusive;
};

struct page_walk {
	pid_t tid;
	uint64_t page_size;
	const struct topology *topology;
	/* Returns whether to go on. */
	bool (*visit)(const struct page_facts *page, void *context);
	void *context;
};

/* Returns 0 or an errno value. */
int page_walk(const struct page_walk *walk, uint64_t start, uint64_t end);

#endif
