// SPDX-License-Identifier: GPL-2.0
/* The object table's slow paths: objects away from home, and merging those of a full bucket. */

#include <linux/bitops.h>

#include "lib/objects.h"
#include "lib/random.h"

/* An object that may have to make room. The new one has no cell. */
struct candidate {
	struct mn_cell *cell;
	unsigned int distance;
	union mn_object object;
};

/* The rest of mn_objects_find(), after the home. */
struct mn_cell *mn_objects_search(const struct mn_objects *objects, unsigned long address,
				  union mn_object *found)
{
	unsigned long left = atomic64_read(&mn_objects_cell(objects, address, 0)->tag);

	for (left &= MN_TAG_DISPLACED; left; left &= left - 1) {
		struct mn_cell *cell = mn_objects_cell(objects, address, __ffs(left) + 1);

		*found = mn_cell_read(cell);
		if (mn_cell_has(cell, address) && found->rank != MN_RANK_BUSY)
			return cell;
	}
	found->word = 0;
	return NULL;
}

/*
 * Give the locked cell at @distance from the home of @address the upper parts of @tag, and
 * tell the home of the address that leaves. Others may change the lowest part meanwhile.
 */
static void retag(const struct mn_objects *objects, unsigned long address, unsigned int distance,
		  u64 tag)
{
	struct mn_cell *cell = mn_objects_cell(objects, address, distance);
	const u64 old = atomic64_read(&cell->tag) & ~(u64)MN_TAG_DISPLACED;
	const unsigned int back = (old >> MN_TAG_DISTANCE_SHIFT) % MN_BUCKET_CELLS;

	if (back)
		atomic64_xor(1U << (back - 1),
			     &mn_objects_cell(objects, address, distance ^ back)->tag);
	atomic64_xor(old ^ tag, &cell->tag);
}

/* Make the locked cell at @distance from the home of @address that of @address. */
void mn_objects_claim(const struct mn_objects *objects, unsigned long address,
		      unsigned int distance)
{
	mn_objects_note_used(objects, address);
	retag(objects, address, distance, mn_tag_of(address) | distance << MN_TAG_DISTANCE_SHIFT);
	if (distance)
		atomic64_xor(1U << (distance - 1), &mn_objects_cell(objects, address, 0)->tag);
}

/*
 * Empty the cell of a freed object at @address, if it is away from home, so that the next one
 * can go home. If that cell is locked, it is about to be another address's.
 */
static void forget_displaced(const struct mn_objects *objects, unsigned long address)
{
	unsigned long left = atomic64_read(&mn_objects_cell(objects, address, 0)->tag);

	for (left &= MN_TAG_DISPLACED; left; left &= left - 1) {
		const unsigned int distance = __ffs(left) + 1;
		struct mn_cell *cell = mn_objects_cell(objects, address, distance);
		const union mn_object old = mn_cell_read(cell);

		if (old.rank || !mn_cell_has(cell, address) || !mn_cell_lock(cell, old))
			continue;
		retag(objects, address, distance, 0);
		mn_cell_unlock(cell, (union mn_object) { .word = 0 });
	}
}

/*
 * Find the two objects of least rank, in order. Stops at a cell that is not worth keeping,
 * which then comes first.
 */
static void find_lightest(const struct mn_objects *objects, unsigned long address,
			  struct candidate lightest[2])
{
	unsigned int distance;

	for (distance = 0; distance < MN_BUCKET_CELLS; distance++) {
		struct mn_cell *cell = mn_objects_cell(objects, address, distance);
		const struct candidate candidate = { cell, distance, mn_cell_read(cell) };

		if (!candidate.object.rank &&
		    (!candidate.object.word || mn_cell_has(cell, address) ||
		     !objects->is_notable(objects, candidate.object))) {
			lightest[0] = candidate;
			return;
		}
		if (candidate.object.rank < lightest[0].object.rank) {
			lightest[1] = lightest[0];
			lightest[0] = candidate;
		} else if (candidate.object.rank < lightest[1].object.rank) {
			lightest[1] = candidate;
		}
	}
}

/* The weight is reported before the cell shows it, and so before another CPU can free it. */
static bool add_weight(struct mn_merger *merger, struct candidate *winner, unsigned int weight)
{
	union mn_object heavier = winner->object;

	heavier.rank += weight;
	merger->reweigh(merger, winner->object, weight);
	if (winner->cell && !mn_cell_swap(winner->cell, winner->object, heavier)) {
		merger->reweigh(merger, winner->object, -weight);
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
	if (!add_weight(merger, winner, weight)) {
		if (loser->cell)
			mn_cell_unlock(loser->cell, loser->object);
		return false;
	}
	merger->reweigh(merger, loser->object, -weight);
	if (loser->cell) {
		mn_objects_claim(objects, address, loser->distance);
		mn_cell_unlock(loser->cell, winner->cell ? new : winner->object);
	}
	return true;
}

/**
 * mn_objects_insert() - add an object, wherever there is room
 * @objects: the table
 * @address: the object's; no live one may have it
 * @object: what to record
 * @merger: the caller's own
 *
 * Return: false if the bucket's weights are at their limit, and nothing was done.
 */
bool mn_objects_insert(const struct mn_objects *objects, unsigned long address,
		       union mn_object object, struct mn_merger *merger)
{
	forget_displaced(objects, address);
	for (;;) {
		struct candidate two[2] = { { .object = object }, { .object.rank = MN_RANK_BUSY } };
		unsigned int total, winner;

		find_lightest(objects, address, two);
		if (!two[0].object.rank) {
			if (!mn_cell_lock(two[0].cell, two[0].object))
				continue;
			mn_objects_claim(objects, address, two[0].distance);
			mn_cell_unlock(two[0].cell, object);
			return true;
		}

		total = mn_object_weight(two[0].object) + mn_object_weight(two[1].object);
		if (total > MN_MAX_WEIGHT)
			return false;
		winner = mn_random_below(&merger->random, total) >= mn_object_weight(two[0].object);
		if (merge_pair(objects, merger, &two[winner], &two[!winner], address, object))
			return true;
	}
}
