// SPDX-License-Identifier: GPL-2.0
/* The calls that fire no tracepoint, and what is said when they are unseen. */
#include <sched.h>

#include "lib/batch.h"
#include "lib/cgroup.h"
#include "lib/combination.h"

#define AMOUNT 2000
#define BULK_PAGE_SITE "exerciser_bulk_pages"
#define BULK_OBJECT_SITE "exerciser_bulk_objects"
#define BOTH(wanted) \
	SESSION(.trackers = TRACK_PAGES | TRACK_SLAB, .keys = (wanted))

TEST_F(nodes, pages_in_bulk)
{
	int batch = BATCH(.source = FROM_BULK_PAGES, AT_HOME(self->home),
			  .capacity = AMOUNT);
	struct session *s;

	NEED_COMBINATION();
	s = BOTH(ALL_KEYS);
	alloc_on(self->alloc, batch, AMOUNT);
	ASSERT_EQ(AMOUNT, batch_live_on(batch, self->home));
	free_on(self->free, batch, AMOUNT / 4);
	session_next(s);
	EXPECT_EQ(AMOUNT, PAGES(s, ALLOC, .site = BULK_PAGE_SITE));
	EXPECT_EQ(AMOUNT / 4,
		  PAGES(s, FREE, .site = BULK_PAGE_SITE, FREED_AS(self)));
	EXPECT_EQ(AMOUNT - AMOUNT / 4,
		  PAGES(s, LIVE, .site = BULK_PAGE_SITE, ALLOCATED_AS(self),
			.pid = IS(getpid()), .order = IS(0),
			.through = "exerciser_ioctl"));
	session_end(s);
}

TEST_F(nodes, objects_in_bulk)
{
	int batch = BATCH(.source = FROM_BULK_CACHE, .size = 200,
			  .capacity = AMOUNT);
	struct session *s;

	NEED_COMBINATION();
	NEED(cgroup2_mounted(), "needs cgroup2");
	s = BOTH(ALL_KEYS);
	/* The bulk call takes no node, and not every kernel heeds a policy. */
	cpuset_enter(self->home);
	alloc_on(self->alloc, batch, AMOUNT);
	cpuset_leave();
	ASSERT_EQ(AMOUNT, batch_live_on(batch, self->home));
	run_on_node(self->free);
	BATCH_FREE(batch, AMOUNT / 4, .disposal = BY_BULK_FREE);
	session_next(s);
	EXPECT_EQ(AMOUNT, OBJECTS(s, ALLOC, .cache = EXERCISER_NAME));
	EXPECT_EQ(AMOUNT / 4,
		  OBJECTS(s, FREE, .site = BULK_OBJECT_SITE, FREED_AS(self)));
	EXPECT_EQ(self->alloc == self->free ? 0 : AMOUNT / 4,
		  OBJECTS(s, FREE, .free_site = "exerciser_free_bulk",
			  .free_pid = IS(getpid())));
	EXPECT_EQ(AMOUNT - AMOUNT / 4,
		  OBJECTS(s, LIVE, .site = BULK_OBJECT_SITE, ALLOCATED_AS(self),
			  .pid = IS(getpid()), .cache = EXERCISER_NAME));
	EXPECT_EQ(0U, session_missed(s, MEMNODE_TRACKER_SLAB, "hook_missed"));
	session_end(s);
}

TEST(filled_slots_are_not_counted_again)
{
	const int calls = 100, each = 10;
	int batch = BATCH(.source = FROM_BULK_PAGES, .flags = PREFILLED,
			  .capacity = calls * each);
	struct session *s = BOTH(MEMNODE_KEY_SITE);
	int64_t single;

	for (int i = 0; i < calls; i++)
		BATCH_ALLOC(batch, each);
	session_next(s);
	/* A bulk call that comes up short is repeated, with another such slot. */
	single = PAGES(s, LIVE, .site = PAGE_SITE);
	EXPECT_GE(single, calls);
	EXPECT_EQ(calls * each - single,
		  PAGES(s, ALLOC, .site = BULK_PAGE_SITE));
	session_end(s);
}

/* The kernel hands such a call to the traced allocator. */
TEST(bulk_of_one_page_counts_once)
{
	int batch = BATCH(.source = FROM_BULK_PAGES, .capacity = AMOUNT);
	struct session *s = BOTH(MEMNODE_KEY_SITE);

	for (int i = 0; i < AMOUNT; i++)
		BATCH_ALLOC(batch, 1);
	session_next(s);
	EXPECT_EQ(AMOUNT, PAGES(s, ALLOC, .site = BULK_PAGE_SITE));
	EXPECT_EQ(AMOUNT, PAGES(s, LIVE, .site = BULK_PAGE_SITE));
	session_end(s);
}

TEST(bulk_calls_in_interrupts)
{
	int pages = BATCH(.source = FROM_BULK_PAGES, .flags = ATOMIC,
			  .capacity = AMOUNT);
	int objects = BATCH(.source = FROM_BULK_CACHE, .size = 64,
			    .flags = ATOMIC, .capacity = AMOUNT);
	struct session *s = BOTH(ALL_KEYS);

	BATCH_ALLOC(pages, AMOUNT, .context = IN_SOFTIRQ);
	BATCH_ALLOC(objects, AMOUNT, .context = IN_SOFTIRQ);
	BATCH_FREE(objects, AMOUNT, .context = IN_SOFTIRQ,
		   .disposal = BY_BULK_FREE);
	session_next(s);
	EXPECT_EQ(AMOUNT,
		  PAGES(s, ALLOC, .site = BULK_PAGE_SITE, .pid = IS(ABSENT),
			.context = IS(MEMNODE_CONTEXT_SOFTIRQ)));
	EXPECT_EQ(AMOUNT,
		  OBJECTS(s, FREE, .site = BULK_OBJECT_SITE, .pid = IS(ABSENT),
			  .context = IS(MEMNODE_CONTEXT_SOFTIRQ)));
	session_end(s);
}

TEST(kmalloc_objects_freed_in_bulk)
{
	int batch = BATCH(.source = FROM_KMALLOC, .size = 64,
			  .capacity = AMOUNT);
	struct session *s = BOTH(MEMNODE_KEY_SITE);

	BATCH_ALLOC(batch, AMOUNT);
	BATCH_FREE(batch, AMOUNT, .disposal = BY_BULK_FREE);
	session_next(s);
	EXPECT_EQ(AMOUNT, OBJECTS(s, FREE, .site = KMALLOC_SITE));
	EXPECT_EQ(0, OBJECTS(s, FREE, .site = KMALLOC_SITE,
			     .flags = MEMNODE_ROW_F_DEFERRED));
	session_end(s);
}

TEST(vmalloc_belongs_to_its_caller)
{
	int batch = BATCH(.source = FROM_VMALLOC, .size = AMOUNT * page_bytes(),
			  .capacity = 1);
	struct session *s = BOTH(MEMNODE_KEY_SITE);

	BATCH_ALLOC(batch, 1);
	BATCH_FREE(batch, 1);
	session_next(s);
	/* With a few page tables and the list of its pages. */
	EXPECT_GE(PAGES(s, FREE, .site = "exerciser_vmalloc"), AMOUNT);
	EXPECT_LE(PAGES(s, ALLOC, .site = "exerciser_vmalloc"),
		  AMOUNT + AMOUNT / 100);
	session_end(s);
}

static int count_bulk_paths(const struct coverage *coverage,
			    enum memnode_tracker tracker,
			    enum memnode_coverage state)
{
	int count = 0;

	for (size_t i = 0; i < coverage->nr_paths; i++) {
		const struct path *path = &coverage->paths[i];

		count += path->tracker == tracker && path->coverage == state &&
			 strstr(path->name, "bulk") && path->detail[0];
	}
	return count;
}

static void expect_bulk_paths(struct __test_metadata *_metadata,
			      struct session *s, enum memnode_coverage state,
			      enum memnode_coverage never)
{
	struct status status;

	client_status(&s->client, &status);
	for (int tracker = 0; tracker <= MEMNODE_TRACKER_SLAB; tracker++) {
		EXPECT_GT(count_bulk_paths(&status.coverage, tracker, state),
			  0);
		EXPECT_GT(count_bulk_paths(&s->closed.coverage, tracker, state),
			  0);
		EXPECT_EQ(0,
			  count_bulk_paths(&status.coverage, tracker, never));
		EXPECT_EQ(0, count_bulk_paths(&s->closed.coverage, tracker,
					      never));
	}
}

TEST(hooked_paths_are_stated_as_seen)
{
	struct session *s = BOTH(0);

	expect_bulk_paths(_metadata, s, MEMNODE_COVERAGE_SEEN,
			  MEMNODE_COVERAGE_GAP);
	session_end(s);
}

static struct session *start_without_hooks(void)
{
	struct session *s;

	memnode_reload();
	memnode_set("no_hooks", true);
	s = BOTH(MEMNODE_KEY_SITE);
	memnode_set("no_hooks", false);
	return s;
}

TEST(without_hooks_they_are_gaps)
{
	int pages = BATCH(.source = FROM_BULK_PAGES, .capacity = AMOUNT);
	int objects = BATCH(.source = FROM_BULK_CACHE, .size = 64,
			    .capacity = AMOUNT);
	struct session *s = start_without_hooks();

	BATCH_ALLOC(pages, AMOUNT);
	BATCH_ALLOC(objects, AMOUNT);
	close(pages);
	close(objects);
	churn_pages(10);
	session_next(s);

	expect_bulk_paths(_metadata, s, MEMNODE_COVERAGE_GAP,
			  MEMNODE_COVERAGE_SEEN);
	EXPECT_EQ(10, PAGES(s, FREE, .site = PAGE_SITE));
	EXPECT_EQ(0, OBJECTS(s, ALLOC, .site = BULK_OBJECT_SITE));
	EXPECT_GE(PAGES(s, FREE, .site = BULK_PAGE_SITE) +
			  (int64_t)session_missed(s, MEMNODE_TRACKER_PAGES,
						  "unknown_free"),
		  AMOUNT);
	EXPECT_GE(session_missed(s, MEMNODE_TRACKER_SLAB, "unknown_free") +
			  session_missed(s, MEMNODE_TRACKER_SLAB,
					 "unseen_alloc"),
		  (uint64_t)AMOUNT);
	session_end(s);
}

TEST(without_hooks_unpaired_objects_are_counted)
{
	int single = BATCH(.source = FROM_CACHE, .size = 64,
			   .capacity = AMOUNT);
	struct session *s;

	NEED_REUSE();
	s = start_without_hooks();
	for (int i = 0; i < AMOUNT; i++) {
		BATCH_ALLOC(single, 1);
		BATCH_FREE(single, 1, .disposal = BY_BULK_FREE);
	}
	session_next(s);
	EXPECT_EQ(AMOUNT, OBJECTS(s, ALLOC, CACHED));
	EXPECT_LT(OBJECTS(s, LIVE, CACHED), AMOUNT / 10);
	EXPECT_GE(OBJECTS(s, LIVE, CACHED) +
			  (int64_t)session_missed(s, MEMNODE_TRACKER_SLAB,
						  "overwritten"),
		  AMOUNT);
	session_end(s);
}

/* It is in none of a later hold's rows, so that hold's totals would not add up. */
TEST(lost_object_counts_only_for_holds_that_saw_it)
{
	const uint64_t few = 200; /* so that the cache keeps their slabs */
	int batch = BATCH(.source = FROM_CACHE, .size = 64,
			  .capacity = 2 * few);
	struct session *early, *late;

	NEED_REUSE();
	run_on_cpu(sched_getcpu());
	early = start_without_hooks();
	BATCH_ALLOC(batch, few);
	BATCH_FREE(batch, few, .disposal = BY_BULK_FREE);
	late = BOTH(MEMNODE_KEY_SITE);
	BATCH_ALLOC(batch, few);
	session_next(late);
	session_next(early);
	/* Not all addresses are reused, and both count what other tasks lose. */
	EXPECT_GE(session_missed(early, MEMNODE_TRACKER_SLAB, "overwritten"),
		  session_missed(late, MEMNODE_TRACKER_SLAB, "overwritten") +
			  few / 4);
	session_end(late);
	session_end(early);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
