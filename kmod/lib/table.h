/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded hash table that interns fixed-size entries. Its entries never move.
 *
 * Any number of probes may find and insert at once, in any context. Growth and
 * removal are for one caller at a time. To remove an entry, unlink it, wait until
 * every probe that was running has finished, then release it.
 *
 * This file also builds in user space.
 */
#ifndef MN_TABLE_H
#define MN_TABLE_H

#include <linux/atomic.h>
#include <linux/types.h>

#define MN_MAX_HOLDS		16
#define MN_CHUNK_ENTRIES	256

/* The parts of a table's capacity. */
enum mn_pool {
	MN_POOL_COMMON,
	MN_POOL_SCOPED,		/* once COMMON is full, for events in a scope */
	MN_POOL_OVERFLOW,	/* for the rows that count what did not fit */
	MN_NR_POOLS
};

/*
 * A quota says what may be charged for a new entry. It is a mask of the scoped holds that
 * the event is in, which may be 0, or one of these.
 */
#define MN_QUOTA_OVERFLOW	((u32)1 << MN_MAX_HOLDS)
#define MN_QUOTA_HEADROOM	((u32)2 << MN_MAX_HOLDS)

/**
 * struct mn_entry - the head of every entry; its key follows
 * @id: never reused; 0 while the entry is free
 * @next: index of the next entry in the bucket, or in the free list
 * @pool: the enum mn_pool that it is charged to
 * @hold: for MN_POOL_SCOPED, the index of the hold that was charged
 * @unused: the garbage collector has found no reference to it yet
 * @unlinked: no longer to be found by its key
 * @notes: 0 at first. This and @unused are only for the caller that removes entries.
 */
struct mn_entry {
	u64 id;
	u32 next;
	u8 pool : 2;
	u8 hold : 4;
	u8 unused : 1;
	bool unlinked;
	u16 notes;
};

/**
 * struct mn_table_shape - the size of a table
 * @entry_size: bytes, with the head
 * @key_size: bytes; a multiple of 8, with no undefined padding
 * @copy_size: bytes that an insertion copies: the key and what is fixed with it
 * @limits: entries in each pool
 * @most: the greatest limit to which the common pool may grow; 0 if it may not
 * @headroom: by how many MN_QUOTA_HEADROOM may exceed the common pool's limit
 */
struct mn_table_shape {
	u32 entry_size;
	u32 key_size;
	u32 copy_size;
	u32 limits[MN_NR_POOLS];
	u32 most;
	u32 headroom;
};

/**
 * struct mn_table - a hash table with chains of indices
 * @shape: its size
 * @bucket_bits: log2 of the number of @buckets
 * @buckets: the index of the first entry in each, or 0
 * @chunks: arrays of MN_CHUNK_ENTRIES entries; index 0 is not used
 * @gc_threshold: the use of the common pool, in entries, at which to collect garbage
 * @grow_threshold: likewise, at which to grow
 * @top: the highest index ever handed out
 * @free_list: the index of the first released entry, or 0
 * @used: entries, by pool
 * @charged: entries of the scoped pool, by the index of the hold
 */
struct mn_table {
	struct mn_table_shape shape;
	u32 bucket_bits;
	u32 *buckets;
	void **chunks;
	u32 gc_threshold;
	u32 grow_threshold;

	atomic_t top;
	u32 free_list;
	atomic_t used[MN_NR_POOLS];
	atomic_t charged[MN_MAX_HOLDS];
};

size_t mn_table_bytes(const struct mn_table_shape *shape);
void mn_table_init(struct mn_table *table, const struct mn_table_shape *shape, void *zeroed);
size_t mn_table_growth_bytes(const struct mn_table *table, u32 limit);
void mn_table_grow(struct mn_table *table, u32 limit, void *zeroed);

u32 mn_table_find(const struct mn_table *table, const void *key);
u32 mn_table_intern(struct mn_table *table, const void *key, u32 quota);

void mn_table_unlink(struct mn_table *table, u32 index);
void mn_table_relink(struct mn_table *table, u32 index);
void mn_table_release(struct mn_table *table, u32 index);
void mn_table_unscope(struct mn_table *table, u32 index);

u64 mn_table_next_id(void);

static inline void *mn_table_entry(const struct mn_table *table, u32 index)
{
	return table->chunks[index / MN_CHUNK_ENTRIES] +
	       index % MN_CHUNK_ENTRIES * table->shape.entry_size;
}

/* The entry at @index, fully written, or NULL if it is free. */
static inline void *mn_table_peek(const struct mn_table *table, u32 index)
{
	struct mn_entry *entry = mn_table_entry(table, index);

	/* Pairs with the release in fill_entry(). */
	return smp_load_acquire(&entry->id) ? entry : NULL;
}

static inline u32 mn_table_top(const struct mn_table *table)
{
	return atomic_read(&table->top);
}

#endif
