// SPDX-License-Identifier: GPL-2.0
/* Lock-free lookup and insertion, removal by one caller, and the accounting of the pools. */

#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/string.h>

#include "lib/table.h"

/* Ids outlive the tables, so that they are not reused when tracking restarts. */
static atomic64_t last_id;

u64 mn_table_next_id(void)
{
	return atomic64_read(&last_id) + 1;
}

static u32 limit_of(const struct mn_table_shape *shape, enum mn_pool pool)
{
	/* Pairs with the release in mn_table_grow(). */
	return smp_load_acquire(&shape->limits[pool]);
}

/* Entries, if the common pool has @limit. */
static u32 capacity(const struct mn_table_shape *shape, u32 limit)
{
	return limit + shape->limits[MN_POOL_SCOPED] + shape->limits[MN_POOL_OVERFLOW] +
	       shape->headroom;
}

static u32 nr_chunks(const struct mn_table_shape *shape, u32 limit)
{
	return capacity(shape, limit) / MN_CHUNK_ENTRIES + 1;
}

static size_t chunk_bytes(const struct mn_table_shape *shape)
{
	return (size_t)MN_CHUNK_ENTRIES * shape->entry_size;
}

/* One or two entries a bucket when the table is full, and up to eight once it has grown. */
static u32 bucket_bits(const struct mn_table_shape *shape)
{
	return fls(capacity(shape, shape->limits[MN_POOL_COMMON]) | shape->most / 4 | 2) - 1;
}

static size_t bucket_bytes(const struct mn_table_shape *shape)
{
	return sizeof(u32) << bucket_bits(shape);
}

static size_t directory_bytes(const struct mn_table_shape *shape)
{
	return sizeof(void *) * nr_chunks(shape, shape->most ?: shape->limits[MN_POOL_COMMON]);
}

size_t mn_table_bytes(const struct mn_table_shape *shape)
{
	return bucket_bytes(shape) + directory_bytes(shape) +
	       nr_chunks(shape, shape->limits[MN_POOL_COMMON]) * chunk_bytes(shape);
}

static void add_chunks(struct mn_table *table, u32 first, u32 end, void *zeroed)
{
	for (; first < end; first++, zeroed += chunk_bytes(&table->shape))
		table->chunks[first] = zeroed;
}

/* @table and the mn_table_bytes() at @zeroed must both be zero. */
void mn_table_init(struct mn_table *table, const struct mn_table_shape *shape, void *zeroed)
{
	table->shape = *shape;
	table->bucket_bits = bucket_bits(shape);
	table->buckets = zeroed;
	table->chunks = zeroed + bucket_bytes(shape);
	add_chunks(table, 0, nr_chunks(shape, shape->limits[MN_POOL_COMMON]),
		   zeroed + bucket_bytes(shape) + directory_bytes(shape));
}

size_t mn_table_growth_bytes(const struct mn_table *table, u32 limit)
{
	const struct mn_table_shape *shape = &table->shape;

	return (nr_chunks(shape, limit) - nr_chunks(shape, shape->limits[MN_POOL_COMMON])) *
	       chunk_bytes(shape);
}

/* Raise the common pool's limit, to shape.most at most. @zeroed has mn_table_growth_bytes(). */
void mn_table_grow(struct mn_table *table, u32 limit, void *zeroed)
{
	struct mn_table_shape *shape = &table->shape;

	add_chunks(table, nr_chunks(shape, shape->limits[MN_POOL_COMMON]), nr_chunks(shape, limit),
		   zeroed);
	/* Pairs with the acquire in limit_of(). */
	smp_store_release(&shape->limits[MN_POOL_COMMON], limit);
}

static __always_inline u64 key_word(const void *key, u32 offset)
{
	u64 word;

	memcpy(&word, key + offset, sizeof(word));
	return word;
}

static u32 *bucket_of(const struct mn_table *table, const void *key)
{
	u64 hash = 0;
	u32 offset;

	for (offset = 0; offset < table->shape.key_size; offset += sizeof(u64))
		hash = (hash ^ (hash >> 32) ^ key_word(key, offset)) * GOLDEN_RATIO_64;
	return &table->buckets[hash >> (64 - table->bucket_bits)];
}

static bool has_key(const struct mn_table *table, const struct mn_entry *entry, const void *key)
{
	u32 offset;

	for (offset = 0; offset < table->shape.key_size; offset += sizeof(u64))
		if (key_word(entry + 1, offset) != key_word(key, offset))
			return false;
	return true;
}

static u32 load_link(const u32 *link)
{
	/* Pairs with the cmpxchg() or release that stored the link. */
	return smp_load_acquire(link);
}

static u32 search_chain(const struct mn_table *table, u32 index, const void *key)
{
	while (index) {
		const struct mn_entry *entry = mn_table_entry(table, index);

		if (has_key(table, entry, key))
			break;
		index = load_link(&entry->next);
	}
	return index;
}

/* The index of @key's entry, or 0. */
u32 mn_table_find(const struct mn_table *table, const void *key)
{
	return search_chain(table, load_link(bucket_of(table, key)), key);
}

static bool take_from_pool(struct mn_table *table, enum mn_pool pool, u32 headroom)
{
	int used;

	do {
		used = atomic_read(&table->used[pool]);
		if ((u32)used >= limit_of(&table->shape, pool) + headroom)
			return false;
	} while (atomic_cmpxchg(&table->used[pool], used, used + 1) != used);
	return true;
}

/* A hold gets half of the scoped pool at most, so it cannot starve another. */
static bool take_for_hold(struct mn_table *table, unsigned int hold)
{
	if (!atomic_add_unless(&table->charged[hold], 1, table->shape.limits[MN_POOL_SCOPED] / 2))
		return false;
	if (take_from_pool(table, MN_POOL_SCOPED, 0))
		return true;
	atomic_dec_if_positive(&table->charged[hold]);
	return false;
}

static bool reserve_room(struct mn_table *table, u32 quota, struct mn_entry *charge)
{
	const u32 headroom = quota == MN_QUOTA_HEADROOM ? table->shape.headroom : 0;

	charge->pool = quota == MN_QUOTA_OVERFLOW ? MN_POOL_OVERFLOW : MN_POOL_COMMON;
	if (take_from_pool(table, charge->pool, headroom))
		return true;

	charge->pool = MN_POOL_SCOPED;
	for (quota %= MN_QUOTA_OVERFLOW; quota; quota &= quota - 1) {
		charge->hold = __ffs(quota);
		if (take_for_hold(table, charge->hold))
			return true;
	}
	return false;
}

static void return_room(struct mn_table *table, enum mn_pool pool, unsigned int hold)
{
	if (pool == MN_POOL_SCOPED)
		atomic_dec_if_positive(&table->charged[hold]);
	atomic_dec_return(&table->used[pool]);
}

/*
 * Room has been reserved, so this finds an entry. An entry returns to the free list only
 * after a wait for all probes, so the list has no ABA race.
 */
static u32 take_entry(struct mn_table *table)
{
	for (;;) {
		u32 index = load_link(&table->free_list);
		const u32 limit = limit_of(&table->shape, MN_POOL_COMMON);
		int top = atomic_read(&table->top);

		if (index) {
			const struct mn_entry *entry = mn_table_entry(table, index);

			if (cmpxchg(&table->free_list, index, READ_ONCE(entry->next)) == index)
				return index;
		} else if ((u32)top < capacity(&table->shape, limit) &&
			   atomic_cmpxchg(&table->top, top, top + 1) == top) {
			return top + 1;
		}
	}
}

static void fill_entry(const struct mn_table *table, struct mn_entry *entry, const void *key,
		       const struct mn_entry *charge)
{
	entry->pool = charge->pool;
	entry->hold = charge->hold;
	memcpy(entry + 1, key, table->shape.copy_size);
	/* Pairs with the acquire in mn_table_peek(). */
	smp_store_release(&entry->id, atomic64_inc_return(&last_id));
}

/* Put an entry first in a list, unless the list's head is no longer @head. */
static bool push_entry(struct mn_table *table, u32 *list, u32 head, u32 index)
{
	struct mn_entry *entry = mn_table_entry(table, index);

	WRITE_ONCE(entry->next, head);
	return cmpxchg(list, head, index) == head;
}

/**
 * mn_table_intern() - find the entry of a key, or make one
 * @table: the table
 * @key: the key, followed by the rest of shape.copy_size
 * @quota: which pools a new entry may be charged to
 *
 * The loser of a race to insert one key leaves its entry behind, unlinked and
 * unused: freeing it at once would open an ABA race on the free list.
 *
 * Return: the entry's index, or 0 if there is no room.
 */
u32 mn_table_intern(struct mn_table *table, const void *key, u32 quota)
{
	u32 *bucket = bucket_of(table, key);
	u32 head = load_link(bucket);
	u32 found = search_chain(table, head, key);
	struct mn_entry charge = {};
	struct mn_entry *entry;
	u32 index;

	if (found || !reserve_room(table, quota, &charge))
		return found;

	index = take_entry(table);
	entry = mn_table_entry(table, index);
	fill_entry(table, entry, key, &charge);

	while (!push_entry(table, bucket, head, index)) {
		head = load_link(bucket);
		found = search_chain(table, head, key);
		if (found) {
			WRITE_ONCE(entry->unlinked, true);
			return found;
		}
	}
	return index;
}

/*
 * Hide an entry from lookups; its index stays valid. The caller has waited
 * for probes since it was inserted, so that the insertion is over.
 */
void mn_table_unlink(struct mn_table *table, u32 index)
{
	struct mn_entry *entry = mn_table_entry(table, index);
	u32 *link = bucket_of(table, entry + 1);
	u32 at;

	if (READ_ONCE(entry->unlinked))
		return;
	WRITE_ONCE(entry->unlinked, true);

	/* Probes only ever change a bucket's head. */
	at = cmpxchg(link, index, entry->next);
	if (at == index)
		return;
	for (; at && at != index; at = load_link(link))
		link = &((struct mn_entry *)mn_table_entry(table, at))->next;
	if (at)
		/* Pairs with load_link(). */
		smp_store_release(link, entry->next);
}

/* Undo mn_table_unlink(), after a wait for probes. The key may have changed. */
void mn_table_relink(struct mn_table *table, u32 index)
{
	struct mn_entry *entry = mn_table_entry(table, index);
	u32 *bucket = bucket_of(table, entry + 1);

	WRITE_ONCE(entry->unlinked, false);
	while (!push_entry(table, bucket, load_link(bucket), index))
		;
}

/* Free an unlinked entry, after a wait for probes. */
void mn_table_release(struct mn_table *table, u32 index)
{
	struct mn_entry *entry = mn_table_entry(table, index);
	const struct mn_entry charge = *entry;

	WRITE_ONCE(entry->id, 0);
	entry->unused = false;
	entry->unlinked = false;
	entry->notes = 0;
	memset(entry + 1, 0, table->shape.entry_size - sizeof(*entry));

	while (!push_entry(table, &table->free_list, load_link(&table->free_list), index))
		;
	return_room(table, charge.pool, charge.hold);
}

/* Charge an entry of the scoped pool to the common one instead, if that has room. */
void mn_table_unscope(struct mn_table *table, u32 index)
{
	struct mn_entry *entry = mn_table_entry(table, index);

	if (entry->pool != MN_POOL_SCOPED || !take_from_pool(table, MN_POOL_COMMON, 0))
		return;
	return_room(table, entry->pool, entry->hold);
	entry->pool = MN_POOL_COMMON;
}
