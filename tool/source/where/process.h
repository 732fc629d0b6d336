/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's memory, as /proc shows it: by mapping, and page by page. Nothing
 * here faults a page in or moves it.
 */
#ifndef MEMNODE_SOURCE_WHERE_PROCESS_H
#define MEMNODE_SOURCE_WHERE_PROCESS_H

#include "model/residency.h"

/* A mapping, and what /proc/PID/numa_maps counts in it. */
struct vma {
	uint64_t start, end;
	char *name;
	bool has_file;
	bool accessible, writable, shared;
	dev_t device;
	uint64_t inode;

	/* False if the mapping changed while it was being read. */
	bool counted;
	struct spread mapped;
	uint64_t anonymous_pages;
	uint64_t
		hugetlb_size; /* of its pages in bytes, if it has some of a pool */
	const char *policy; /* the rest of its line, from the policy on */
	bool mapped_elsewhere; /* some pages have other mappings too */
};

struct vmas {
	pid_t tid; /* a running thread, as the leader may have exited */
	struct vma *items;
	size_t count;
	char *numa_maps; /* the text that the policies are in */
};

/*
 * Returns 0 or an errno value. A kernel thread or a zombie has no mappings. Call
 * vmas_free() in any case.
 */
int vmas_read(pid_t pid, uint64_t page_size, struct vmas *vmas);
void vmas_free(struct vmas *vmas);

/* The two steps of vmas_read(). Only the second walks page tables. */
int vmas_list(pid_t pid, struct vmas *vmas);
int vmas_count(struct vmas *vmas, uint64_t page_size);

struct page_info {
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
	bool (*visit)(const struct page_info *page, void *context);
	void *context;
};

/* Visit a range, or the pages at some addresses. Return 0 or an errno value. */
int page_walk(const struct page_walk *walk, uint64_t start, uint64_t end);
int page_walk_at(const struct page_walk *walk, const uint64_t *addresses,
		 size_t count);

#endif
