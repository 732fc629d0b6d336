/* SPDX-License-Identifier: GPL-2.0 */
/* Samples of memory accesses that are alike in all that was recorded. */
#ifndef MEMNODE_MODEL_ACCESS_H
#define MEMNODE_MODEL_ACCESS_H

#include "model/names.h"
#include "model/typing.h"

#define CACHE_LINE_BYTES 64
#define NO_LATENCY (-1)

/* An instruction. Equal ones share a record, and all strings are atoms. */
struct code {
	const char *function; /* as in the symbol table, so never inlined */
	const char *dso; /* a path, "[kernel]" or "[MODULE]" */
	uint64_t offset; /* in the file; in the kernel, in @function */
	const char *file; /* with @line, only if the hold has SOURCE_KEYS */
	const char *problem; /* why @function is NULL */
	const char *symbol, *module; /* in the kernel, as kallsyms has them */
	uint32_t line;
	bool in_kernel;
};

/* A file as perf's MMAP2 records name it. @device is NULL if there is none. */
struct file_id {
	const char *device; /* an atom, "MAJOR:MINOR" */
	uint64_t inode;
	struct value generation;
};

/* What is mapped at an address. Equal ones share a record. */
struct region {
	const char *name; /* an atom: a path, or such as "[heap]" */
	struct file_id file;
	const char *problem; /* why @name is NULL */
};

/* A place in a kernel variable or, without @name, in a slab object. */
struct datum {
	const char *name, *module;
	struct value offset;
};

/* No pointer to a record is NULL: what is not known has a blank one. */
struct access {
	uint64_t count;
	uint64_t period; /* hardware events that the samples stand for */
	uint64_t latency; /* cycles, summed; 0 if not measured */
	/* Of the samples, if the hold has a key for lines or fields; else 0. */
	uint64_t first_time, last_time;

	int cpu_node;
	int alloc_node; /* where the allocator of @origin ran, or NO_NODE */
	int home; /* NO_NODE if the address was lost */
	uint32_t flags; /* enum memnode_access_flag */
	uint32_t op; /* enum memnode_op, or 0 */
	struct value size, data_src;

	/* These are kept only if the hold has a key for places in memory. */
	struct value pfn, page_offset;
	struct value address; /* in user space */
	struct value region_offset; /* of @address in the mapped file */
	struct datum datum;
	struct typing typing; /* set once the access is in a snapshot */

	const struct code *code;
	const struct region *region;
	struct owner *owner; /* that made the access */
	struct origin *origin; /* of the memory */
	struct cache *cache;

	/* Of the first sample: what @code and @region are looked up by. */
	pid_t pid;
	uint64_t time;
	struct value instruction; /* in user space */
	struct file_id page_file;
	uint32_t anon; /* enum memnode_anon, or 0 */
	uint64_t copy_of; /* an inode number */
};

/* The rows of one dump, not yet named or merged. */
struct access_batch {
	struct access *items;
	size_t count;
};

/* Of two times, either of which may be 0 for unknown. */
static inline uint64_t earlier_time(uint64_t a, uint64_t b)
{
	return !a || (b && b < a) ? b : a;
}

/* An access of which nothing is known, not even the nodes. */
struct access access_blank(struct names *names);

/* The ilog2() of each sample's latency, or NO_LATENCY. */
int access_latency_order(const struct access *access);

const struct code *names_code(struct names *names, const struct code *code);
const char *names_device(struct names *names, uint32_t major, uint32_t minor);

/*
 * A generation that @region lacks is taken from @page_file, if that is the
 * same file, and then holds for the region's other pages too.
 */
const struct region *names_region(struct names *names,
				  const struct region *region,
				  const struct file_id *page_file);

#endif
