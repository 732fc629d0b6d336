/* SPDX-License-Identifier: GPL-2.0 */
/* The cache lines that one node writes and another uses at the same time. */
#ifndef MEMNODE_ANALYSIS_CONTENTION_H
#define MEMNODE_ANALYSIS_CONTENTION_H

#include "analysis/traffic.h"

/* The samples of one instruction at one place in a line. */
struct line_spot {
	const struct row *row; /* any of them */
	uint32_t offset, size;
	struct traffic traffic;
	bool truly_shared; /* another node has the same bytes, and one writes */
};

struct cache_line {
	const struct row *hottest; /* for its address, home and allocation */
	struct line_spot *spots; /* by offset */
	size_t nr_spots;
	struct traffic traffic;
	/* Samples that conflict with another node's: on the same bytes, or not. */
	uint64_t true_conflicts, false_conflicts;
};

/* All zeros is an empty one. */
struct contention {
	struct cache_line **lines; /* once ranked: the contended, worst first */
	size_t nr_lines;
	size_t omitted; /* contended, but ranked too low */
	size_t sampled; /* lines in all */
	size_t read_shared; /* read by several nodes, and written by none */
	size_t used_in_turn; /* written, but by one node or thread at a time */
	uint64_t unplaced; /* samples whose line or operation is not known */
	struct hash_table index;
};

void contention_add(struct contention *contention, const struct row *row);

/* Keeps the @top worst lines. Add no accesses after this. */
void contention_rank(struct contention *contention, size_t top);

void contention_free(struct contention *contention);

static inline bool line_is_truly_shared(const struct cache_line *line)
{
	return line->true_conflicts >= line->false_conflicts;
}

/* Where the line begins in its page, and in user space; else a null value. */
uint32_t line_page_offset(const struct cache_line *line);
struct value line_address(const struct cache_line *line);

#endif
