// SPDX-License-Identifier: GPL-2.0
/*
 * What an object costs in the module's object table, by the host's clock: in a
 * fresh table, and in one whose every cell has been used by other addresses.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kmod/lib/objects.h"

#define TARGET 1.5
#define TRIES 5

#define PAGE_BYTES 4096
#define OBJECT_BYTES 192
#define PER_PAGE 21
/* Slabs that are in use at once, and how often each of their objects is. */
#define PAGES 2000
#define ROUNDS 4
#define BATCHES 8

#define LOCAL 1
#define REMOTE 2

static bool was_remote(const struct mn_objects *table __attribute__((unused)),
		       union mn_object freed)
{
	return freed.record == REMOTE;
}

static void refuse_merge(struct mn_merger *merger __attribute__((unused)),
			 union mn_object object __attribute__((unused)),
			 int weight __attribute__((unused)))
{
	errx(1, "a bucket was full");
}

static struct mn_objects table;

static void create(size_t mib)
{
	const size_t count = (mib << 20) / MN_SEGMENT_BYTES;
	char *cells = aligned_alloc(PAGE_BYTES, mib << 20);

	table.is_notable = was_remote;
	table.bytes = mib << 20;
	table.segments = calloc(count, sizeof(struct mn_cell *));
	table.used = calloc(count, sizeof(*table.used));
	if (!cells || !table.segments || !table.used)
		err(1, "cannot allocate the table");
	explicit_bzero(cells, mib << 20);
	for (size_t i = 0; i < count; i++)
		table.segments[i] = (void *)(cells + i * MN_SEGMENT_BYTES);
}

static void destroy(void)
{
	free(table.segments[0]);
	free(table.segments);
	free(table.used);
}

/* As the slab tracker does it. */
static void allocate(unsigned long address, u32 record)
{
	const union mn_object new = { .record = record, .rank = 1 };
	struct mn_cell *home = mn_objects_cell(&table, address, 0);
	struct mn_merger merger = { .reweigh = refuse_merge };
	union mn_object old = mn_cell_read(home);

	if (!old.rank && old.record != REMOTE && record == LOCAL &&
	    mn_objects_put_home(&table, home, address, old, new))
		return;
	mn_objects_find(&table, address, &old);
	mn_objects_insert(&table, address, new, &merger);
}

/* The slabs of a batch lie scattered over a terabyte. */
static unsigned long address_of(unsigned long batch, unsigned long index)
{
	const unsigned long page = (batch * PAGES + index / PER_PAGE) *
				   2654435761UL % (1UL << 28);

	return 0xffff888000000000UL + page * PAGE_BYTES +
	       index % PER_PAGE * OBJECT_BYTES;
}

/* One slab in @remote_one_in is allocated from another node; none for 0. */
static void cycle(unsigned long batch, unsigned long remote_one_in)
{
	for (unsigned long i = 0; i < (unsigned long)PAGES * PER_PAGE; i++)
		allocate(address_of(batch, i),
			 remote_one_in && i / PER_PAGE % remote_one_in == 0 ?
				 REMOTE :
				 LOCAL);
	for (unsigned long i = 0; i < (unsigned long)PAGES * PER_PAGE; i++)
		if (!mn_objects_remove(&table, address_of(batch, i)).rank)
			errx(1, "an object was lost");
}

/* Four addresses for each cell, of which one in a hundred is remote. */
static void age(void)
{
	const unsigned long batches = 4 * table.bytes / sizeof(struct mn_cell) /
				      PAGES / PER_PAGE;

	for (unsigned long batch = 0; batch < batches; batch++)
		cycle(BATCHES + batch, 100);
}

static double seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Nanoseconds for an allocation and its free: the least of some tries. */
static double measure(size_t mib, bool aged)
{
	double least = 0;

	for (int try = 0; try < TRIES; try++) {
		double taken;

		create(mib);
		if (aged)
			age();
		taken = -seconds();
		for (unsigned long i = 0; i < (unsigned long)BATCHES * ROUNDS;
		     i++)
			cycle(i / ROUNDS, 0);
		taken += seconds();
		if (!try || taken < least)
			least = taken;
		destroy();
	}
	return least * 1e9 / BATCHES / ROUNDS / PAGES / PER_PAGE;
}

int main(void)
{
	static const size_t sizes[] = { 16, 256 };
	bool missed = false;

	printf("\nNanoseconds for an object in the table, on this host\n\n");
	printf("    MiB   fresh    aged   ratio  target  verdict\n");
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		const double fresh = measure(sizes[i], false);
		const double aged = measure(sizes[i], true);

		printf("%7zu %7.1f %7.1f %7.2f %7.1f  %s\n", sizes[i], fresh,
		       aged, aged / fresh, TARGET,
		       aged > TARGET * fresh ? "MISSED" : "met");
		missed |= aged > TARGET * fresh;
	}
	return missed;
}
