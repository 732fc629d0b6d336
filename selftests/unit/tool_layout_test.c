// SPDX-License-Identifier: GPL-2.0
/* Which members of a layout are opened, and what counts in them. */
#include <limits.h>

#include "tool/harness.h"

static struct type_pool pool;

static struct type *aggregate(enum type_kind kind, const char *tag,
			      uint64_t size)
{
	return type_tagged(&pool, kind, kind == TYPE_UNION ? "union" : "struct",
			   tag, size);
}

static void add(struct type *type, const char *name, struct type *of,
		uint64_t offset)
{
	type_add_member(type, name,
			(struct member){ .type = of,
					 .bit_offset = offset * CHAR_BIT });
}

static void sample(struct layout *layout, uint64_t offset, uint64_t count)
{
	struct access access = {
		.op = MEMNODE_OP_LOAD,
		.owner = &(struct owner){},
		.typing = { .type = layout->type->name,
			    .place = { layout->type, offset, .size = 8 } },
	};

	layout_add(layout,
		   &(struct row){ .amount.count = count, .access = &access });
}

TEST(sampled_structs_and_arrays_of_them_are_opened)
{
	struct type *word = type_scalar(&pool, "long", 8);
	struct type *pair = aggregate(TYPE_STRUCT, "pair", 16);
	struct type *wrapper = aggregate(TYPE_STRUCT, "wrapper", 8);
	struct type *whole = aggregate(TYPE_STRUCT, "whole", 88);
	const struct layout *slots;
	struct layout *layout;

	add(pair, "a", word, 0);
	add(pair, "b", word, 8);
	add(wrapper, "counter", word, 0);
	add(whole, "cold", pair, 0);
	add(whole, "count", wrapper, 16);
	add(whole, "slots", type_array(&pool, pair, 4), 24);
	layout = layout_new(whole);
	sample(layout, 16, 1);
	sample(layout, 24 + 8, 2);
	sample(layout, 24 + 3 * 16 + 8, 3);
	sample(layout, 24 + 2 * 16, 7);

	EXPECT_EQ(NULL, layout->entries[0].inner);
	EXPECT_EQ(NULL, layout->entries[1].inner);
	slots = layout->entries[2].inner;
	ASSERT_NE(NULL, slots);
	EXPECT_TRUE(slots->of_elements);
	EXPECT_EQ(7, slots->entries[0].traffic.samples);
	EXPECT_EQ(5, slots->entries[1].traffic.samples);
	EXPECT_EQ(32 * CHAR_BIT, slots->entries[1].bit_offset);
	layout_free(layout);
	type_pool_free(&pool);
}

TEST(unions_of_unions_stay_bounded)
{
	struct type *type = type_scalar(&pool, "long", 8);
	struct layout *layout;

	for (int depth = 0; depth < 50; depth++) {
		struct type *outer = aggregate(TYPE_UNION, "u", 8);

		add(outer, "a", type, 0);
		add(outer, "b", type, 0);
		type = outer;
	}
	layout = layout_new(type);
	sample(layout, 0, 1);
	EXPECT_EQ(2000, layout->nr_inner_entries);
	layout_free(layout);
	type_pool_free(&pool);
}

TEST_HARNESS_MAIN
