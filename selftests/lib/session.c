// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"
#include "session.h"
#include "util.h"

static void check_row(const struct row *row)
{
	bool crossed = row->kind == MEMNODE_ROW_FREE &&
		       row->free_node != row->alloc_node;

	if ((row->id == ABSENT) != (row->kind == MEMNODE_ROW_LIVE))
		die("all rows but live ones must have an id");
	if ((row->free_node != ABSENT) != (row->kind == MEMNODE_ROW_FREE))
		die("free rows, and no others, must have FREE_NODE");
	if ((row->to_node != ABSENT) != (row->kind == MEMNODE_ROW_MOVE))
		die("move rows, and no others, must have TO_NODE");
	if (row->alloc_node == ABSENT && row->kind != MEMNODE_ROW_MOVE)
		die("only pages that moved may be older than the hold");
	if (!row->origin && row->alloc_node != ABSENT &&
	    !(row->flags & MEMNODE_ROW_F_OVERFLOW))
		die("a row has no origin and is not an overflow row");
	if ((row->move_cause != ABSENT) != (row->kind == MEMNODE_ROW_MOVE))
		die("move rows, and no others, must have MOVE_CAUSE");
	if (!crossed && row->kind != MEMNODE_ROW_MOVE &&
	    (row->free_stack || row->free_owner))
		die("a row names a freer and is not a cross-node free");
	if (row->kind == MEMNODE_ROW_ALLOC &&
	    row->flags & MEMNODE_ROW_F_ESTIMATED &&
	    !(row->flags & MEMNODE_ROW_F_SAMPLED))
		die("an alloc row is estimated below the ceiling");
	if (row->tracker == MEMNODE_TRACKER_PAGES &&
	    row->counters.bytes != row->counters.count * page_bytes())
		die("a row's bytes are not those of its pages");
}

static void read_row(const struct reply *reply, void *data)
{
	struct session *session = data;
	struct catalog *catalog = &session->catalog;
	struct row row = {
		.id = reply_optional(reply, MEMNODE_A_ID),
		.kind = reply_number(reply, MEMNODE_A_KIND),
		.tracker = reply_number(reply, MEMNODE_A_TRACKER),
		.flags = reply_number(reply, MEMNODE_A_FLAGS),
		.home = (int64_t)reply_number(reply, MEMNODE_A_HOME),
		.alloc_node = reply_optional(reply, MEMNODE_A_ALLOC_NODE),
		.free_node = reply_optional(reply, MEMNODE_A_FREE_NODE),
		.to_node = reply_optional(reply, MEMNODE_A_TO_NODE),
		.counters.count = reply_number(reply, MEMNODE_A_COUNT),
		.counters.bytes = reply_number(reply, MEMNODE_A_BYTES),
		.free_context = reply_optional(reply, MEMNODE_A_CONTEXT),
		.move_cause = reply_optional(reply, MEMNODE_A_MOVE_CAUSE),
		.first_time = reply_optional(reply, MEMNODE_A_FIRST_TIME),
		.last_time = reply_optional(reply, MEMNODE_A_LAST_TIME),
	};

	if (reply->last[MEMNODE_A_BYTES_REQUESTED])
		row.counters.bytes_requested =
			reply_number(reply, MEMNODE_A_BYTES_REQUESTED);
	row.origin = catalog_follow(catalog, reply, MEMNODE_A_ORIGIN,
				    MEMNODE_CMD_ORIGIN_GET);
	row.free_stack = catalog_follow(catalog, reply, MEMNODE_A_FRAME,
					MEMNODE_CMD_FRAME_GET);
	row.free_owner = catalog_follow(catalog, reply, MEMNODE_A_OWNER,
					MEMNODE_CMD_OWNER_GET);
	row.has_origins_id = row.kind == MEMNODE_ROW_ALLOC &&
			     row.id == reply_optional(reply, MEMNODE_A_ORIGIN);
	check_row(&row);
	session->rows = grow(session->rows, session->nr_rows, sizeof(row));
	session->rows[session->nr_rows++] = row;
}

static void subtract_last_dump(struct catalog *catalog, struct row *row)
{
	enum memnode_cmd cmd = row->has_origins_id ? MEMNODE_CMD_ORIGIN_GET :
						     MEMNODE_CMD_ROW_GET;
	struct catalog_entry *entry = catalog_entry(catalog, cmd, row->id);
	struct counters last = entry->counters;

	if (row->counters.count < last.count)
		die("row %" PRId64 " has shrunk", row->id);
	entry->counters = row->counters;
	row->counters.count -= last.count;
	row->counters.bytes -= last.bytes;
	row->counters.bytes_requested -= last.bytes_requested;
}

static void read_rows(struct session *session, bool all_live)
{
	struct client *client = &session->client;
	size_t kept = 0;

	do {
		struct nlmsghdr *header = client_begin(client,
						       MEMNODE_CMD_ROW_GET);

		if (all_live)
			mnl_attr_put(header, MEMNODE_A_ALL_LIVE, 0, "");
		session->nr_rows = 0;
		client_must(client, client_send(client, read_row, session));
	} while (client->interrupted);

	for (size_t i = 0; i < session->nr_rows; i++) {
		struct row *row = &session->rows[i];

		if (row->id != ABSENT)
			subtract_last_dump(&session->catalog, row);
		if (row->counters.count)
			session->rows[kept++] = *row;
	}
	session->nr_rows = kept;
}

struct session *session_new(void)
{
	struct session *session = zalloc(sizeof(*session));

	client_open(&session->client);
	return session;
}

void session_send_hold(struct session *session)
{
	struct client *client = &session->client;

	client_must(client, client_send(client, NULL, NULL));
	read_rows(session, false);
	if (session->nr_rows)
		die("a new hold has rows already");
	client_window(client, &session->closed);
}

struct session *session_start(const struct hold *hold)
{
	struct session *session = session_new();

	client_begin_hold(&session->client, hold);
	session_send_hold(session);
	return session;
}

static void next_window(struct session *session, bool all_live)
{
	session->opened = session->closed;
	client_window(&session->client, &session->closed);
	read_rows(session, all_live);
	catalog_read(&session->catalog, &session->client, session->since);
	session->since = session->closed.mark;
	client_must(&session->client,
		    client_command(&session->client, MEMNODE_CMD_CONFIRM));

	for_each_row(row, session) {
		catalog_require_origin(row->origin);
		catalog_require_stack(row->free_stack);
		catalog_require_owner(row->free_owner);
	}
	if (switched_on("MEMNODE_VERBOSE"))
		print_window(session);
}

void session_next(struct session *session)
{
	next_window(session, false);
}

void session_next_all_live(struct session *session)
{
	next_window(session, true);
}

void session_end(struct session *session)
{
	struct client *client = &session->client;

	client_must(client, client_command(client, MEMNODE_CMD_RELEASE));
	client_close(client);
	catalog_free(&session->catalog);
	free(session->rows);
	free(session);
}

static uint64_t missed(const struct window *window,
		       enum memnode_tracker tracker, const char *name)
{
	for (size_t i = 0; i < window->nr_causes; i++) {
		const struct cause *cause = &window->causes[i];

		if (cause->tracker == tracker && !strcmp(cause->name, name))
			return cause->count;
	}
	die("MISSED has no cause '%s' for tracker %u", name, tracker);
}

uint64_t session_missed(const struct session *session,
			enum memnode_tracker tracker, const char *cause)
{
	return missed(&session->closed, tracker, cause) -
	       missed(&session->opened, tracker, cause);
}
