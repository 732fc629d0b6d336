// SPDX-License-Identifier: GPL-2.0
/* Lists a struct's members and holes, and counts the samples of each member. */
#include "analysis/layout.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"

static void add_entry(struct layout *layout, const struct member *member,
		      unsigned int depth, uint64_t start, uint64_t end)
{
	if (!member && start >= end)
		return;
	*array_push(layout->entries,
		    layout->nr_entries) = (struct layout_entry){
		.member = member,
		.depth = depth,
		.bit_offset = start,
		.bit_size = end - start,
	};
	if (!member && !depth)
		layout->hole_bits += end - start;
}

static void add_members(struct layout *layout, const struct type *type,
			uint64_t base, unsigned int depth)
{
	uint64_t filled = base;

	for (size_t i = 0; i < type->nr_members; i++) {
		const struct member *member = &type->members[i];
		uint64_t start = base + member->bit_offset;
		uint64_t end = start + (member->bit_size ?:
						member->type->size * CHAR_BIT);

		add_entry(layout, NULL, depth, filled, start);
		add_entry(layout, member, depth, start, end);
		if (!member->name && type_is_aggregate(member->type))
			add_members(layout, type_real(member->type), start,
				    depth + 1);
		filled = MAX(filled, end);
	}
	add_entry(layout, NULL, depth, filled, base + type->size * CHAR_BIT);
}

struct layout *layout_new(struct type *type)
{
	struct layout *layout = xzalloc(1, sizeof(*layout));

	layout->type = type;
	add_members(layout, type_real(type), 0, 0);
	return layout;
}

void layout_free(struct layout *layout)
{
	if (!layout)
		return;
	for (size_t i = 0; i < layout->nr_entries; i++)
		traffic_free(&layout->entries[i].traffic);
	traffic_free(&layout->traffic);
	free(layout->entries);
	free(layout);
}

static bool is_place_in(struct type *part, uint64_t offset, void *context)
{
	struct type_place *place = context;

	place->offset = offset;
	return type_equal(part, place->type);
}

/* Offsets in an array without a length are those in its first element. */
static bool is_touched(const struct layout_entry *entry,
		       const struct type_place *place)
{
	uint64_t start = place->offset * CHAR_BIT;
	uint64_t end = start + MAX(place->size, 1) * CHAR_BIT;
	uint64_t size = entry->bit_size;
	const struct type *type;

	if (!entry->member)
		return false;
	type = type_real(entry->member->type);
	if (!size && type->kind == TYPE_ARRAY &&
	    start >= place->type->size * CHAR_BIT)
		size = type->target->size * CHAR_BIT;
	return size && start < entry->bit_offset + size &&
	       entry->bit_offset < end;
}

void layout_add(struct layout *layout, const struct row *row)
{
	const struct type_place *whole = &row->access->typing.place;
	struct type_place place = { .type = layout->type, .size = whole->size };

	if (!row->access->typing.type ||
	    (row->access->flags & MEMNODE_ACCESS_F_ADDRESS_LOST) ||
	    !type_any_part(whole->type, whole->offset, is_place_in, &place))
		return;

	traffic_add(&layout->traffic, row);
	for (size_t i = 0; i < layout->nr_entries; i++) {
		if (is_touched(&layout->entries[i], &place))
			traffic_add(&layout->entries[i].traffic, row);
	}
}
