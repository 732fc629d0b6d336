/* SPDX-License-Identifier: GPL-2.0 */
/* Which nodes hold some memory now. */
#ifndef MEMNODE_MODEL_PLACEMENT_H
#define MEMNODE_MODEL_PLACEMENT_H

#include <sys/types.h>

#include "os/topology.h"
#include "util/alloc.h"

/* Base pages, by rising home. All zeros is an empty one. */
struct spread {
	struct node_share {
		int home; /* NO_NODE if it cannot be told */
		uint64_t pages;
	} * shares;
	size_t count;
};

struct inode_id {
	dev_t device;
	uint64_t inode;
	uint32_t generation;
};

enum holding_kind {
	HOLDING_PRIVATE, /* a process's anonymous pages and private copies */
	HOLDING_FILE, /* all pages of a file or segment, mapped or not */
	HOLDING_MAPPED, /* what a process has mapped of something else */
};

/* What does not apply is zero. */
struct holding {
	enum holding_kind kind;
	pid_t pid;
	char *comm;
	uint64_t start, end; /* of the first mapping */
	char *name;
	struct inode_id file;
	struct spread spread;
};

enum page_state {
	PAGE_NOT_ASKED,
	PAGE_PRESENT,
	PAGE_ABSENT,
	PAGE_SWAPPED,
	PAGE_NO_HOME, /* the zero page, or device memory */
};

struct page_place {
	enum page_state state;
	uint64_t address;
	int home;
};

struct placement {
	char *target; /* such as "process 12" */
	uint64_t page_size;
	struct page_place page;
	struct holding *holdings;
	size_t nr_holdings;
	struct strings warnings;
};

void spread_add(struct spread *spread, int home, uint64_t pages);
void spread_merge(struct spread *spread, const struct spread *other);
uint64_t spread_on(const struct spread *spread, int home);
uint64_t spread_total(const struct spread *spread);
void spread_free(struct spread *spread);

const char *holding_kind_name(enum holding_kind kind);
/* The caller frees the result. */
struct spread placement_total(const struct placement *placement);
void placement_free(struct placement *placement);

#endif
