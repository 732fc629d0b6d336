/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hold and its windows:
 *
 *	struct session *s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS);
 *
 *	do_the_work();
 *	session_next(s);
 *	EXPECT_EQ(100, PAGES(s, ALLOC, .site = "my_function", .home = IS(1)));
 *	session_end(s);
 *
 * PAGES() is in query.h. A broken promise of the protocol, such as a row that
 * shrinks, fails the test. MEMNODE_VERBOSE=1 prints every window's rows.
 */
#ifndef SELFTESTS_SESSION_H
#define SELFTESTS_SESSION_H

#include "catalog.h"

/* What the module did not send is NULL or ABSENT. */
struct row {
	int64_t id;
	bool has_origins_id;
	enum memnode_row_kind kind;
	enum memnode_tracker tracker;
	uint32_t flags;
	int64_t home, alloc_node, free_node, to_node;
	struct counters counters;
	const struct origin *origin;
	const struct frame *free_stack;
	const struct owner *free_owner; /* or, of a move, the mapper */
	int64_t free_context, move_cause, first_time, last_time;
};

struct session {
	struct client client;
	struct catalog catalog;
	/* The replies that opened and closed the last window. */
	struct window opened, closed;
	uint64_t since;
	/* What that window added to each row, and its live rows. */
	struct row *rows;
	size_t nr_rows;
};

#define for_each_row(row, session)                    \
	for (const struct row *row = (session)->rows; \
	     row < (session)->rows + (session)->nr_rows; row++)

/* Takes a hold, given as the fields of struct hold, and opens a window. */
#define SESSION(...) session_start(&(const struct hold){ __VA_ARGS__ })
struct session *session_start(const struct hold *hold);
/* The same, for a HOLD that has been begun on the new session's client. */
struct session *session_new(void);
void session_send_hold(struct session *session);

/* Closes the window, reads its rows and opens the next. */
void session_next(struct session *session);
/* The same, but the live rows are those of ALL_LIVE. */
void session_next_all_live(struct session *session);
void session_end(struct session *session);

/* What the last window added to a cause in MISSED. */
uint64_t session_missed(const struct session *session,
			enum memnode_tracker tracker, const char *cause);

#endif
