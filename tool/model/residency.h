/* SPDX-License-Identifier: GPL-2.0 */
/* Which nodes hold some memory now, for "memnodectl where". */
#ifndef MEMNODE_MODEL_RESIDENCY_H
#define MEMNODE_MODEL_RESIDENCY_H

#include <sys/types.h>

#include "model/spread.h"
#include "model/value.h"
#include "util/alloc.h"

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
	char *path; /* as /proc has it */
	char *name; /* as in a report */
	struct inode_id file;
	struct spread spread; /* base pages */
	struct value swapped; /* the same; null if it is not known */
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

struct residency {
	char *target; /* such as "process 12" */
	uint64_t page_size;
	struct page_place page;
	struct holding *holdings;
	size_t nr_holdings;
	struct strings warnings;
};

const char *holding_kind_name(enum holding_kind kind);
/* The caller frees the result. */
struct spread residency_total(const struct residency *residency);
/* In base pages; null unless it is known of every holding. */
struct value residency_swapped(const struct residency *residency);
/* Puts the largest holdings first, counting their swapped pages too. */
void residency_sort(struct residency *residency);
void residency_free(struct residency *residency);

#endif
