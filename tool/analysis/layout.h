/* SPDX-License-Identifier: GPL-2.0 */
/* A struct's members and holes in order, each with its samples. */
#ifndef MEMNODE_ANALYSIS_LAYOUT_H
#define MEMNODE_ANALYSIS_LAYOUT_H

#include "analysis/traffic.h"

struct layout_entry {
	const struct member *member; /* NULL for a hole */
	unsigned int depth; /* 0, or more within other members */
	uint64_t bit_offset; /* in the whole */
	uint64_t bit_size;
	struct traffic traffic;
	struct layout *inner; /* of a named member, once it has a sample */
};

/* The offsets and depths of an inner one are those in the outermost. */
struct layout {
	struct type *type;
	uint64_t bit_end;
	bool of_elements; /* of an array, all counted at the first one's offsets */
	size_t nr_inner_entries; /* at any depth; only the outermost counts them */
	struct layout_entry *entries;
	size_t nr_entries;
	uint64_t hole_bits; /* at depth 0, with the padding at the end */
	struct traffic traffic;
};

/* @type must be a complete struct or union. */
struct layout *layout_new(struct type *type);
void layout_free(struct layout *layout);

/* Counts @row if it lies in the type, also where that is part of another. */
void layout_add(struct layout *layout, const struct row *row);

#endif
