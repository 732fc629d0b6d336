/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The object table: a record for each live slab object, by address. It is
 * lock-free, and of fixed size.
 *
 * An address belongs to one bucket. A freed object's cell stays, to tell which
 * node had it last, until another address needs it. When a bucket is full
 * of live objects, the two lightest become one: one of them, chosen with odds
 * by weight, carries both weights from then on. That leaves the expected
 * weight of every object at 1, so sums of weights are unbiased counts, however
 * addresses are reused.
 *
 * This file also builds in user space.
 */
#ifndef MN_OBJECTS_H
#define MN_OBJECTS_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/types.h>

#define MN_BUCKET_CELLS		16
#define MN_FAST_CELLS		6
#define MN_SEGMENT_CELLS	65536

#define MN_MAX_WEIGHT		0x7ffe
#define MN_RANK_SCOPED		0x8000
#define MN_RANK_BUSY		0xffff

/**
 * union mn_object - what is known of one object
 * @record: its cohort; of a freed one, only the node is still good
 * @slack: bytes of it that were not asked for
 * @rank: its weight, with MN_RANK_SCOPED if it is to be merged last; 0 once
 *	freed; MN_RANK_BUSY while the cell is locked
 * @word: all of it; 0 in a cell that was never used
 */
union mn_object {
	struct {
		u32 record;
		u16 slack;
		u16 rank;
	};
	u64 word;
};

/* Read the word first, then the address. Every change starts with a cmpxchg() of the word. */
struct mn_cell {
	u64 word;
	unsigned long address;
};

/* The random state for merges. Callers that may run at once each need their own. */
struct mn_merger {
	u64 random;
};

/**
 * struct mn_objects - an object table
 * @nr_cells: a multiple of MN_BUCKET_CELLS
 * @segments: arrays of up to MN_SEGMENT_CELLS cells, each aligned to a bucket's size
 * @reweigh: called in a merge, when an object gains weight, or with a negative one loses it
 */
struct mn_objects {
	u64 nr_cells;
	struct mn_cell **segments;
	void (*reweigh)(struct mn_merger *merger, union mn_object object, int weight);
};

struct mn_cell *mn_objects_search(struct mn_cell *first, unsigned long address,
				  union mn_object *found);
bool mn_objects_insert(const struct mn_objects *objects, unsigned long address,
		       union mn_object object, struct mn_merger *merger);

static __always_inline unsigned int mn_object_weight(union mn_object object)
{
	return object.rank & ~MN_RANK_SCOPED;
}

/* Where the search for @address starts. Segments are aligned to a bucket's size. */
static __always_inline struct mn_cell *mn_objects_first(const struct mn_objects *objects,
							unsigned long address)
{
	const u32 cell = (address * GOLDEN_RATIO_64 >> 32) * objects->nr_cells >> 32;

	return &objects->segments[cell / MN_SEGMENT_CELLS][cell % MN_SEGMENT_CELLS];
}

/* The search wraps around within the bucket. */
static __always_inline struct mn_cell *mn_cell_after(struct mn_cell *cell, unsigned int n)
{
	const unsigned long at = (unsigned long)cell, wrap = MN_BUCKET_CELLS * sizeof(*cell) - 1;

	return (struct mn_cell *)((at & ~wrap) | ((at + n * sizeof(*cell)) & wrap));
}

static __always_inline union mn_object mn_cell_read(const struct mn_cell *cell)
{
	/* Pairs with the release in mn_cell_fill(). */
	return (union mn_object) { .word = smp_load_acquire(&cell->word) };
}

/* Whether the search for @address ends at @cell, which held @found. */
static __always_inline bool mn_cell_ends_search(const struct mn_cell *cell, union mn_object found,
						unsigned long address)
{
	return READ_ONCE(cell->address) == address ? found.rank != MN_RANK_BUSY : !found.word;
}

/* Like mn_objects_find(), but gives up after a few cells. *@found may be busy. */
static __always_inline bool mn_objects_find_fast(const struct mn_objects *objects,
						 unsigned long address, struct mn_cell **cell,
						 union mn_object *found)
{
	unsigned int left;

	*cell = mn_objects_first(objects, address);
	*found = mn_cell_read(*cell);
	if (likely(READ_ONCE((*cell)->address) == address))
		return true;
	for (left = MN_FAST_CELLS - 1; found->word; left--) {
		if (!left)
			return false;
		*cell = mn_cell_after(*cell, 1);
		*found = mn_cell_read(*cell);
		if (READ_ONCE((*cell)->address) == address)
			break;
	}
	return true;
}

/* The cell of @address or else an unused one, with its content in @found; or NULL. */
static __always_inline struct mn_cell *mn_objects_find(const struct mn_objects *objects,
						       unsigned long address,
						       union mn_object *found)
{
	struct mn_cell *cell = mn_objects_first(objects, address);
	union mn_object elsewhere;

	*found = mn_cell_read(cell);
	if (likely(mn_cell_ends_search(cell, *found, address)))
		return cell;
	cell = mn_objects_search(cell, address, &elsewhere);
	*found = elsewhere;
	return cell;
}

static __always_inline bool mn_cell_swap(struct mn_cell *cell, union mn_object old,
					 union mn_object new)
{
	return try_cmpxchg(&cell->word, &old.word, new.word);
}

static __always_inline bool mn_cell_lock(struct mn_cell *cell, union mn_object old)
{
	return mn_cell_swap(cell, old, (union mn_object) { .rank = MN_RANK_BUSY });
}

static __always_inline bool mn_cell_mark_freed(struct mn_cell *cell, union mn_object old)
{
	return mn_cell_swap(cell, old, (union mn_object) { .record = old.record });
}

/* Complete what mn_cell_lock() began. */
static __always_inline void mn_cell_fill(struct mn_cell *cell, unsigned long address,
					 union mn_object object)
{
	WRITE_ONCE(cell->address, address);
	/* Pairs with the acquire in mn_cell_read(). */
	smp_store_release(&cell->word, object.word);
}

/*
 * Mark the object at @address freed, and return what it was. Its rank is 0 if
 * there was none; its record is then not 0 if one was freed there before.
 */
static __always_inline union mn_object mn_objects_remove(const struct mn_objects *objects,
							 unsigned long address)
{
	union mn_object found;
	struct mn_cell *cell;

	do {
		cell = mn_objects_find(objects, address, &found);
	} while (found.rank && unlikely(!mn_cell_mark_freed(cell, found)));
	return found;
}

#endif
