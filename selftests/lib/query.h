/* SPDX-License-Identifier: GPL-2.0 */
/* Sums over the rows of a session's last window. */
#ifndef SELFTESTS_QUERY_H
#define SELFTESTS_QUERY_H

#include "session.h"

struct match {
	bool wanted;
	int64_t value;
};

/* IS(ABSENT) matches a row for which the module sent no such number. */
#define IS(number)                      \
	{                               \
		true, (int64_t)(number) \
	}

/* A field that is left out matches every row. Strings are globs. */
struct filter {
	struct match home, alloc_node, free_node, to_node;
	struct match context, reason, order, pid, tid, cgroup;
	struct match free_context, free_pid, mapper, move_cause;
	const char *site, *module, *comm, *cache, *gfp, *migratetype;
	const char *free_site, *free_comm;
	/* Any frame of the stack. */
	const char *through, *free_through;
	uint32_t flags, origin_flags;
	uint32_t without; /* flags that the row must lack */
};

bool number_matches(struct match match, int64_t number);
bool name_matches(const char *pattern, const char *name);
bool row_matches(const struct row *row, const struct filter *filter);
struct counters query(const struct session *session,
		      enum memnode_tracker tracker, enum memnode_row_kind kind,
		      const struct filter *filter);

/* @kind is ALLOC, FREE, LIVE or MOVE, and the rest are fields of a filter. */
#define QUERY(session, tracker, kind, ...)          \
	query(session, tracker, MEMNODE_ROW_##kind, \
	      &(const struct filter){ __VA_ARGS__ })
#define COUNT(...) ((int64_t)QUERY(__VA_ARGS__).count)
#define PAGES(session, ...) COUNT(session, MEMNODE_TRACKER_PAGES, __VA_ARGS__)
#define OBJECTS(session, ...) COUNT(session, MEMNODE_TRACKER_SLAB, __VA_ARGS__)
#define MOVED_FOR(cause) .move_cause = IS(MEMNODE_MOVE_##cause)
/* The filter that matches all rows. */
#define ANY .flags = 0

#endif
