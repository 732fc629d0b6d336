// SPDX-License-Identifier: GPL-2.0
/* Frees that have no consumer are marked, and a consumer's are not. */
#include <fcntl.h>
#include <numaif.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "lib/batch.h"
#include "lib/harness.h"
#include "lib/memory.h"

#define AMOUNT 1000
#define BYTES (AMOUNT * page_bytes())
#define MSEC 1000000LL
#define KSM "/sys/kernel/mm/ksm/"

#define TEARDOWN MEMNODE_ROW_F_TEARDOWN
#define UNMAPPING (TEARDOWN | MEMNODE_ROW_F_UNMAPPED)
#define CAUSES (UNMAPPING | MEMNODE_ROW_F_RECLAIMED | MEMNODE_ROW_F_EVICTED)
#define ONLY(cause) .flags = (cause), .without = CAUSES & ~(cause)

/* Without the freer's keys, a probe takes its fast path. */
FIXTURE(frees)
{
	struct session *session;
};

FIXTURE_VARIANT(frees)
{
	uint32_t keys;
};

FIXTURE_VARIANT_ADD(frees, plain){ MEMNODE_KEY_THREAD |
				   MEMNODE_KEY_MIGRATETYPE | MEMNODE_KEY_SITE };
FIXTURE_VARIANT_ADD(frees, named){ ALL_KEYS };

static char *memory;
/* A thread of its own fills the memory, so that its id picks out the rows. */
static pid_t *filler;

#define FILLED(s, ...)                                               \
	PAGES(s, FREE, .tid = IS(*filler), .migratetype = "movable", \
	      __VA_ARGS__)

FIXTURE_SETUP(frees)
{
	filler = mmap(NULL, sizeof(*filler), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	set_policy(MPOL_PREFERRED, near_node);
	self->session = SESSION(.trackers = TRACK_PAGES | TRACK_SLAB,
				.keys = variant->keys, .pid = getpid());
}

FIXTURE_TEARDOWN(frees)
{
	session_end(self->session);
}

static void touch(long count)
{
	touch_pages(memory, count);
}

/* Touches @at on one node, and goes to the other. */
static void fill(char *at)
{
	/* The next thread inherits this one's stack, and touches nothing else. */
	run_thread(touch, 0);
	memory = at;
	*filler = run_thread(touch, AMOUNT);
	drain_lru_batches();
	run_on_node(far_node);
}

static char *map_shared(int fd)
{
	return mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
		    MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
}

static void expect_cause(struct __test_metadata *_metadata, struct session *s,
			 uint32_t cause)
{
	session_next(s);
	EXPECT_EQ(AMOUNT, FILLED(s, ONLY(cause), .free_node = IS(far_node)));
	EXPECT_EQ(AMOUNT, FILLED(s, ANY));
}

static void fill_and_end(long by_exec)
{
	const struct rlimit files = { 2 * AMOUNT, 2 * AMOUNT };

	MUST(setrlimit(RLIMIT_NOFILE, &files));
	for (int i = 0; i < AMOUNT; i++)
		MUST(eventfd(0, 0));
	fill(map_base_pages(AMOUNT));
	if (by_exec)
		execlp("true", "true", NULL);
}

TEST_F(frees, exit_is_teardown)
{
	join(spawn(fill_and_end, false));
	expect_cause(_metadata, self->session, TEARDOWN);
	EXPECT_GE(OBJECTS(self->session, FREE, .site = "do_eventfd",
			  ONLY(TEARDOWN)),
		  AMOUNT);
	EXPECT_EQ(0, OBJECTS(self->session, FREE, .site = "do_eventfd",
			     .without = TEARDOWN));
}

TEST_F(frees, exec_is_teardown)
{
	join(spawn(fill_and_end, true));
	expect_cause(_metadata, self->session, TEARDOWN);
}

TEST_F(frees, munmap_is_unmapping)
{
	fill(map_base_pages(AMOUNT));
	MUST(munmap(memory, BYTES));
	expect_cause(_metadata, self->session, UNMAPPING);
}

TEST_F(frees, so_is_that_of_shared_memory)
{
	fill(map_shared(-1));
	MUST(munmap(memory, BYTES));
	expect_cause(_metadata, self->session, UNMAPPING);
}

TEST_F(frees, so_is_madvise)
{
	fill(map_base_pages(AMOUNT));
	MUST(madvise(memory, BYTES, MADV_DONTNEED));
	expect_cause(_metadata, self->session, UNMAPPING);
}

TEST_F(frees, so_is_mapping_over_it)
{
	fill(map_base_pages(AMOUNT));
	ASSERT_EQ(memory, mmap(memory, BYTES, PROT_NONE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	expect_cause(_metadata, self->session, UNMAPPING);
}

TEST_F(frees, truncation_is_eviction)
{
	int fd = MUST(memfd_create("data", 0));

	MUST(ftruncate(fd, BYTES));
	fill(map_shared(fd));
	MUST(ftruncate(fd, 0));
	expect_cause(_metadata, self->session, MEMNODE_ROW_F_EVICTED);
}

/* Reclaim drops lazily freed pages without swap. */
TEST_F(frees, reclaim)
{
	fill(map_base_pages(AMOUNT));
	MUST(madvise(memory, BYTES, MADV_FREE));
	drain_lru_batches();
	MUST(madvise(memory, BYTES, MADV_PAGEOUT));
	expect_cause(_metadata, self->session, MEMNODE_ROW_F_RECLAIMED);
}

TEST_F(frees, ksm_reclaims)
{
	uint64_t end, merged;

	NEED(!access(KSM "run", W_OK), "needs KSM");
	/* Unmerging also forgets the processes that are gone. */
	write_file(KSM "run", "2");
	write_file(KSM "run", "0");
	fill(map_base_pages(AMOUNT));
	MUST(madvise(memory, BYTES, MADV_MERGEABLE));
	write_file(KSM "run", "1");
	for (end = deadline();
	     read_number(KSM "pages_sharing", "") < AMOUNT / 2 &&
	     nap_before(end);)
		;
	write_file(KSM "run", "0");
	merged = read_number(KSM "pages_sharing", "");
	drain_lru_batches();
	session_next(self->session);
	ASSERT_GE(merged, AMOUNT / 2U);
	EXPECT_EQ((int64_t)merged,
		  FILLED(self->session, ONLY(MEMNODE_ROW_F_RECLAIMED)));
	EXPECT_EQ((int64_t)merged, FILLED(self->session, ANY));
}

TEST_F(frees, a_consumers_are_not_marked)
{
	int pages = BATCH(.source = FROM_PAGES, .capacity = AMOUNT);
	int objects = BATCH(.source = FROM_KMALLOC, .size = 64,
			    .capacity = AMOUNT);

	alloc_on(near_node, pages, AMOUNT);
	alloc_on(near_node, objects, AMOUNT);
	free_on(far_node, pages, AMOUNT);
	free_on(far_node, objects, AMOUNT);
	session_next(self->session);
	EXPECT_EQ(AMOUNT,
		  PAGES(self->session, FREE, .site = PAGE_SITE, ONLY(0)));
	EXPECT_EQ(AMOUNT,
		  OBJECTS(self->session, FREE, .site = KMALLOC_SITE, ONLY(0)));
}

/* Of the rows of the filled memory. */
static void read_series(struct session *s, int64_t *first, int64_t *last)
{
	const struct filter filled = { .tid = IS(*filler),
				       .migratetype = "movable" };

	*first = INT64_MAX;
	*last = 0;
	session_next(s);
	for_each_row(row, s) {
		if (row->kind != MEMNODE_ROW_FREE || !row_matches(row, &filled))
			continue;
		if (row->first_time < *first)
			*first = row->first_time;
		if (row->last_time > *last)
			*last = row->last_time;
	}
}

/* Returns a time before it, less the error of a few ticks. */
static int64_t unmap_page(size_t page)
{
	const int64_t before = (int64_t)monotonic_ns() - 100 * MSEC;

	MUST(madvise(memory + page * page_bytes(), page_bytes(),
		     MADV_DONTNEED));
	return before;
}

TEST_F(frees, unmapping_has_the_times_of_its_last_series)
{
	int64_t first, last, begun, latest = 0, first_done;

	NEED_TWO_NODES();
	fill(map_base_pages(AMOUNT));
	unmap_page(0);
	usleep(1000 * (MEMNODE_SERIES_PAUSE_MS + 200));

	begun = unmap_page(1);
	first_done = (int64_t)monotonic_ns();
	for (size_t page = 2; page < 20; page++) {
		usleep(30000);
		latest = unmap_page(page);
	}
	read_series(self->session, &first, &last);
	EXPECT_GE(first, begun);
	EXPECT_LE(first, first_done + 100 * MSEC);
	EXPECT_GE(last, latest);
	EXPECT_LE(last, (int64_t)monotonic_ns());
}

static void churn(long count)
{
	churn_pages(count);
}

TEST_F(frees, a_clients_memory_is_the_observers)
{
	struct session *s = self->session;

	churn(AMOUNT);
	join(spawn(churn, 2L * AMOUNT));
	session_next(s);
	EXPECT_EQ(AMOUNT, PAGES(s, ALLOC, .site = PAGE_SITE,
				.flags = MEMNODE_ROW_F_OBSERVER));
	EXPECT_EQ(AMOUNT, PAGES(s, FREE, .site = PAGE_SITE,
				.flags = MEMNODE_ROW_F_OBSERVER));
	EXPECT_EQ(2 * AMOUNT, PAGES(s, FREE, .site = PAGE_SITE,
				    .without = MEMNODE_ROW_F_OBSERVER));
}

MAIN_WITHOUT_BALANCING("memnode", EXERCISER_NAME)
