// SPDX-License-Identifier: GPL-2.0
/* Lists a struct's members and holes, and counts the samples of each member. */
#include "analysis/layout.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"

/* Unions of unions would otherwise multiply without end. */
#define MAX_INNER_ENTRIES 2000

/* The bits that an access touched, from the start of the outermost struct. */
struct touch {
	const struct row *row;
	uint64_t start, end;
};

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

static struct layout *layout_at(struct type *type, uint64_t base,
				unsigned int depth)
{
	struct layout *layout = xzalloc(1, sizeof(*layout));

	layout->type = type;
	layout->bit_end = base + type->size * CHAR_BIT;
	add_members(layout, type_real(type), base, depth);
	return layout;
}

struct layout *layout_new(struct type *type)
{
	return layout_at(type, 0, 0);
}

void layout_free(struct layout *layout)
{
	if (!layout)
		return;
	for (size_t i = 0; i < layout->nr_entries; i++) {
		traffic_free(&layout->entries[i].traffic);
		layout_free(layout->entries[i].inner);
	}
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
static bool is_touched(const struct layout *layout,
		       const struct layout_entry *entry,
		       const struct touch *touch)
{
	uint64_t size = entry->bit_size;
	const struct type *type;

	if (!entry->member)
		return false;
	type = type_real(entry->member->type);
	if (!size && type->kind == TYPE_ARRAY &&
	    touch->start >= layout->bit_end)
		size = type->target->size * CHAR_BIT;
	return size && touch->start < entry->bit_offset + size &&
	       entry->bit_offset < touch->end;
}

/* Opening a wrapper such as atomic_t would only repeat its row. */
static bool has_several_parts(struct type *type)
{
	for (unsigned int depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		type = type_real(type);
		if (type->nr_members != 1)
			break;
		type = type->members[0].type;
	}
	return type->nr_members > 1;
}

static void open_entry(struct layout *outermost, struct layout_entry *entry)
{
	struct type *declared = type_real(entry->member->type),
		    *type = declared;

	for (unsigned int depth = 0;
	     type->kind == TYPE_ARRAY && depth < MAX_TYPE_DEPTH; depth++)
		type = type_real(type->target);
	if (!entry->member->name || !type->size || !has_several_parts(type) ||
	    entry->depth >= MAX_TYPE_DEPTH ||
	    outermost->nr_inner_entries + type->nr_members > MAX_INNER_ENTRIES)
		return;

	entry->inner = layout_at(type, entry->bit_offset, entry->depth + 1);
	entry->inner->of_elements = type != declared;
	outermost->nr_inner_entries += entry->inner->nr_entries;
}

/* Moves a touch of any element of an array to the first. */
static struct touch touch_within(const struct layout_entry *entry,
				 struct touch touch)
{
	uint64_t size = entry->inner->bit_end - entry->bit_offset, shift;

	if (!entry->inner->of_elements || !size ||
	    touch.start < entry->bit_offset)
		return touch;
	shift = (touch.start - entry->bit_offset) / size * size;
	return (struct touch){ touch.row, touch.start - shift,
			       touch.end - shift };
}

static void count_touch(struct layout *outermost, struct layout *layout,
			struct touch touch)
{
	for (size_t i = 0; i < layout->nr_entries; i++) {
		struct layout_entry *entry = &layout->entries[i];

		if (!is_touched(layout, entry, &touch))
			continue;
		if (!entry->inner && !entry->traffic.samples)
			open_entry(outermost, entry);
		traffic_add(&entry->traffic, touch.row);
		if (entry->inner)
			count_touch(outermost, entry->inner,
				    touch_within(entry, touch));
	}
}

void layout_add(struct layout *layout, const struct row *row)
{
	const struct type_place *whole = &row->access->typing.place;
	struct type_place place = { .type = layout->type };
	struct touch touch = { .row = row };

	if (!row->access->typing.type ||
	    (row->access->flags & MEMNODE_ACCESS_F_ADDRESS_LOST) ||
	    !type_any_part(whole->type, whole->offset, is_place_in, &place))
		return;

	touch.start = place.offset * CHAR_BIT;
	touch.end = touch.start + (uint64_t)MAX(whole->size, 1) * CHAR_BIT;
	traffic_add(&layout->traffic, row);
	count_touch(layout, layout, touch);
}
