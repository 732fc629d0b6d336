// SPDX-License-Identifier: GPL-2.0
/* The object table's slow paths: searching a whole bucket, and merging objects in a full one. */

#include "lib/objects.h"

/* An object that may be merged. The new one has no cell. */
struct candidate {
	struct mn_cell *cell;
	union mn_object object;
};

/* The rest of mn_objects_find(), after the @first cell. */
struct mn_cell *mn_objects_search(struct mn_cell *first, unsigned long address,
				  union mn_object *found)
{
	unsigned int n;

	for (n = 1; n < MN_BUCKET_CELLS; n++) {
		struct mn_cell *cell = mn_cell_after(first, n);

		*found = mn_cell_read(cell);
		if (mn_cell_ends_search(cell, *found, address))
			return cell;
	}
	found->word = 0;
	return NULL;
}

/* Find the two objects of least rank, in order. Stops at a cell with no live object. */
static void find_lightest(struct mn_cell *first, struct candidate lightest[2])
{
	unsigned int n;

	for (n = 0; n < MN_BUCKET_CELLS && lightest[0].object.rank; n++) {
		struct mn_cell *cell = mn_cell_after(first, n);
		const struct candidate candidate = { cell, mn_cell_read(cell) };

		if (candidate.object.rank < lightest[0].object.rank) {
			lightest[1] = lightest[0];
			lightest[0] = candidate;
		} else if (candidate.object.rank < lightest[1].object.rank) {
			lightest[1] = candidate;
		}
	}
}

static u32 random_below(u64 *state, u32 limit)
{
	u64 mixed = *state += GOLDEN_RATIO_64;

	mixed = (mixed ^ mixed >> 32) * GOLDEN_RATIO_64;
	mixed = (mixed ^ mixed >> 29) * GOLDEN_RATIO_64;
	return (mixed >> 32) * limit >> 32;
}

/* The weight is reported before the cell shows it, and so before another CPU can free it. */
static bool add_weight(const struct mn_objects *objects, struct mn_merger *merger,
		       struct candidate *winner, unsigned int weight)
{
	union mn_object heavier = winner->object;

	heavier.rank += weight;
	objects->reweigh(merger, winner->object, weight);
	if (winner->cell && !mn_cell_swap(winner->cell, winner->object, heavier)) {
		objects->reweigh(merger, winner->object, -weight);
		return false;
	}
	winner->object = heavier;
	return true;
}

/*
 * Merge two objects, so that @new either has a cell or has given up its
 * weight. Returns false, with nothing changed, if one of them changed first.
 */
static bool merge_pair(const struct mn_objects *objects, struct mn_merger *merger,
		       struct candidate *winner, const struct candidate *loser,
		       unsigned long address, union mn_object new)
{
	const unsigned int weight = mn_object_weight(loser->object);

	if (loser->cell && !mn_cell_lock(loser->cell, loser->object))
		return false;
	if (!add_weight(objects, merger, winner, weight)) {
		if (loser->cell)
			mn_cell_fill(loser->cell, READ_ONCE(loser->cell->address), loser->object);
		return false;
	}
	objects->reweigh(merger, loser->object, -weight);
	if (loser->cell)
		mn_cell_fill(loser->cell, address, winner->cell ? new : winner->object);
	return true;
}

/**
 * mn_objects_insert() - add an object for which mn_objects_find() gave no usable cell
 * @objects: the table
 * @address: the object's
 * @object: of weight 1
 * @merger: the caller's own
 *
 * Return: false if the bucket's weights are at their limit, and nothing was done.
 */
bool mn_objects_insert(const struct mn_objects *objects, unsigned long address,
		       union mn_object object, struct mn_merger *merger)
{
	struct mn_cell *first = mn_objects_first(objects, address);

	for (;;) {
		struct candidate two[2] = { { NULL, object }, { NULL, { .rank = MN_RANK_BUSY } } };
		unsigned int total, winner;

		find_lightest(first, two);
		if (!two[0].object.rank) {
			if (!mn_cell_lock(two[0].cell, two[0].object))
				continue;
			mn_cell_fill(two[0].cell, address, object);
			return true;
		}

		total = mn_object_weight(two[0].object) + mn_object_weight(two[1].object);
		if (total > MN_MAX_WEIGHT)
			return false;
		winner = random_below(&merger->random, total) >= mn_object_weight(two[0].object);
		if (merge_pair(objects, merger, &two[winner], &two[!winner], address, object))
			return true;
	}
}
