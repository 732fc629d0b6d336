/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture "tracked", for what must hold of pages and slab objects alike.
 * It runs a test once for each, on a freshly loaded module.
 */
#ifndef SELFTESTS_SUBJECT_H
#define SELFTESTS_SUBJECT_H

#include "batch.h"
#include "harness.h"

static struct subject {
	enum memnode_tracker tracker;
	enum exerciser_source source;
	uint32_t size;
	const char *site, *cache;
} subject;

#define SUBJECT_SESSION(...) \
	SESSION(.trackers = 1U << subject.tracker, __VA_ARGS__)
#define SUBJECT_BATCH(...) \
	BATCH(.source = subject.source, .size = subject.size, __VA_ARGS__)
#define NUMBERED_BATCH(count)                                      \
	BATCH(.source = FROM_NUMBERED_SITES, .size = subject.size, \
	      .capacity = (count))
#define SUBJECT_MISSED(session, cause) \
	((int64_t)session_missed(session, subject.tracker, cause))
/* Pages or objects: from any site, and from the site of SUBJECT_BATCH(). */
#define ALL_ITEMS(session, ...) COUNT(session, subject.tracker, __VA_ARGS__)
#define ITEMS(session, kind, ...)                                              \
	ALL_ITEMS(session, kind, .site = subject.site, .cache = subject.cache, \
		  __VA_ARGS__)

/* Allocates @count items and frees them. */
static inline void churn(long count)
{
	int batch = SUBJECT_BATCH(.capacity = count);

	BATCH_ALLOC(batch, count);
	close(batch);
}

FIXTURE(tracked)
{
	bool unused;
};

FIXTURE_VARIANT(tracked)
{
	struct subject subject;
};

FIXTURE_VARIANT_ADD(tracked, pages){ { MEMNODE_TRACKER_PAGES, FROM_PAGES, 0,
				       PAGE_SITE, NULL } };

FIXTURE_VARIANT_ADD(tracked, slab){ { MEMNODE_TRACKER_SLAB, FROM_CACHE, 128,
				      CACHE_SITE, EXERCISER_NAME } };

FIXTURE_SETUP(tracked)
{
	subject = variant->subject;
	memnode_reload();
}

FIXTURE_TEARDOWN(tracked)
{
}

#endif
