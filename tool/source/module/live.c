// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "source/module/live_names.h"
#include "source/module/owners.h"
#include "source/module/resident.h"
#include "os/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

static struct value read_parameter(const char *name)
{
	char *text = file_read(MODULE_SYSFS "/parameters/%s", name);
	struct value value = {};

	if (text && parse_number(text, UINT64_MAX, &value.number))
		value.type = VALUE_NUMBER;
	free(text);
	return value;
}

int live_open(struct live *live, struct error *error)
{
	struct decoder decoder = {
		.names = &live->names,
		.status = &live->status,
	};

	if (module_open(&live->module, error) ||
	    module_ask(&live->module, MEMNODE_CMD_STATUS_GET, 0, &decoder,
		       error))
		return -1;
	if (!live->status.version)
		return error_set(error, "the module sent no status");

	live->status.object_mb = read_parameter("object_mb");
	return 0;
}

void live_close(struct live *live)
{
	module_close(&live->module);
	if (live->started && live->epoll >= 0)
		close(live->epoll);
	backlog_move(&live->backlog, NULL);
	feed_close(&live->feed);
	if (live->symbols)
		user_symbols_close(live->symbols);
	type_resolver_free(live->types);
	baseline_free(&live->baseline);
	names_free(&live->names);
	free(live->status.coverage.paths);
	*live = (struct live){};
}

static int open_first_window(struct live *live, struct error *error)
{
	struct snapshot snapshot = {};
	struct decoder decoder = {
		.names = &live->names,
		.snapshot = &snapshot,
	};
	int ret = module_ask(&live->module, MEMNODE_CMD_WINDOW, 0, &decoder,
			     error);

	live->older.mark = decoder.mark;

	/* Older sites are named only if their programs are seen to be running. */
	if (!ret && live->symbols &&
	    ((live->hold.keys | live->older.borrowed) & MEMNODE_KEY_USER_SITE))
		ret = live_ask_names(live, BIT(MEMNODE_CMD_USER_SITE_GET), 0,
				     &decoder, error);
	snapshot_subtract(&snapshot, &live->baseline);
	snapshot_free(&snapshot);
	return ret;
}

static bool watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

static int watch_all(struct live *live, struct error *error)
{
	const struct data_mappings *mappings = live->feed.mappings;
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	live->epoll = epoll;
	live->started = true;
	if (epoll >= 0 &&
	    watch(epoll, mnl_socket_get_fd(live->module.netlink.socket)) &&
	    (!live->feed.running || watch(epoll, live->feed.timer)) &&
	    (!live->symbols || watch(epoll, user_symbols_fd(live->symbols))) &&
	    (!mappings || watch(epoll, data_mappings_fd(mappings))))
		return 0;
	return error_system(error, errno, "cannot wait for the module");
}

/* Samples are worth having even if user code cannot be named. */
static void start_feed(struct live *live)
{
	struct feed *feed = &live->feed;
	struct error cause;

	feed_start(feed, &live->module, &live->status, &live->hold,
		   &live->names);
	if (!feed->running)
		return;

	if ((feed->keys & MEMNODE_KEY_CODE) && !live->symbols) {
		live->symbols = user_symbols_open(cause.text,
						  sizeof(cause.text));
		if (!live->symbols)
			feed->sampling.nameless = atom_text(&live->names.atoms,
							    cause.text);
	}
	if (live->symbols && !(feed->keys & SOURCE_KEYS))
		user_symbols_skip_dwarf(live->symbols);
	if (feed->keys & MEMNODE_KEY_DATUM)
		live->types = type_resolver_new(
			"", user_symbols_spaces(live->symbols),
			&live->names.atoms);
}

int live_start(struct live *live, const struct hold *hold, struct error *error)
{
	if (hold->keys & MEMNODE_KEY_USER_SITE) {
		live->symbols = user_symbols_open(error->text,
						  sizeof(error->text));
		if (!live->symbols)
			return -1;
		/* Later, the module's tables could fill while it loads. */
		user_symbols_load_libc(live->symbols);
	}
	live->hold = *hold;
	older_plan(&live->older, &live->status, &live->hold);
	live->name_dumps = live_name_dumps(&live->hold);
	key_list_add_recorded(&live->backlog.by, live->hold.keys);

	if (module_hold(&live->module, &live->hold, error))
		return -1;
	if (hold->trackers & TRACK_ACCESS)
		start_feed(live);
	return watch_all(live, error) ? -1 : open_first_window(live, error);
}

static int collect_samples(struct live *live, struct error *error)
{
	if (!live->feed.running)
		return 0;
	return feed_collect(&live->feed, &live->module, live->symbols,
			    &live->names, error);
}

/* The snapshot's own live rows are only those of its window. */
static int read_all_live(struct live *live, struct snapshot *all,
			 struct error *error)
{
	struct decoder decoder = { .names = &live->names, .snapshot = all };

	return module_ask_with(&live->module, MEMNODE_CMD_ROW_GET,
			       ASK_ALL_LIVE | ASK_HOLD_LIVE, &decoder, error);
}

/* Leaves out the rows with any of @unwanted flags. */
static struct value page_bytes(const struct snapshot *all, uint32_t unwanted)
{
	struct value bytes = number_value(0);

	for (size_t i = 0; i < all->nr_rows; i++) {
		const struct row *row = &all->rows[i];

		if (row->kind == MEMNODE_ROW_LIVE &&
		    row->tracker == MEMNODE_TRACKER_PAGES &&
		    !(row->flags & unwanted))
			bytes.number += row->amount.bytes;
	}
	return bytes;
}

static int count_tracked(struct live *live, struct value *bytes,
			 struct error *error)
{
	struct snapshot all = {};
	int ret = read_all_live(live, &all, error);

	*bytes = page_bytes(&all, 0);
	snapshot_free(&all);
	return ret;
}

/* Null if start cannot tell whose the pages are, or has been stopped. */
static struct value count_started(struct live *live)
{
	const struct scope *scope = live->hold.scope;
	bool whole = scope->kind == SCOPE_SYSTEM;
	struct value bytes = {};
	struct snapshot all = {};
	struct error ignored;

	if (!older_knows_members(&live->status.standing, scope))
		return bytes;

	live->module.standing = true;
	if (!read_all_live(live, &all, &ignored) &&
	    !module_tell(&live->module, MEMNODE_CMD_CONFIRM, &ignored)) {
		owners_filter(scope, &all);
		bytes = page_bytes(&all, whole ? 0 : MEMNODE_ROW_F_OVERFLOW);
	}
	live->module.standing = false;
	snapshot_free(&all);
	return bytes;
}

/* In a scope, a hold's own live rows have nothing that is older than it. */
static bool start_tracks_more(const struct live *live)
{
	enum scope_kind kind = live->hold.scope->kind;

	if (!(live->status.standing.trackers & TRACK_PAGES) ||
	    live->hold.all_live)
		return false;
	if (!(live->hold.trackers & TRACK_PAGES))
		return live->feed.sampling.joined;
	return kind != SCOPE_SYSTEM && kind != SCOPE_COMMAND;
}

static void drop_hidden_rows(struct snapshot *snapshot, uint32_t hidden)
{
	size_t kept = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (!(hidden & BIT(snapshot->rows[i].tracker)))
			snapshot->rows[kept++] = snapshot->rows[i];
	}
	snapshot->nr_rows = kept;
}

static int add_accesses(struct live *live, struct snapshot *snapshot,
			struct error *error)
{
	access_table_move(&live->feed.table, snapshot, &live->names);
	snapshot->resident_bytes = resident_bytes(live->hold.scope,
						  &snapshot->topology);
	if (start_tracks_more(live))
		snapshot->tracked_bytes = count_started(live);
	else if (live->hold.trackers & TRACK_PAGES)
		return count_tracked(live, &snapshot->tracked_bytes, error);
	return 0;
}

static void follow_mappings(struct live *live)
{
	if (live->symbols)
		user_symbols_update(live->symbols);
	if (live->feed.mappings)
		data_mappings_update(live->feed.mappings);
}

static uint64_t lost_mappings(const struct live *live)
{
	const struct data_mappings *mappings = live->feed.mappings;

	return (live->symbols ? user_symbols_lost(live->symbols) : 0) +
	       (mappings ? data_mappings_lost(mappings) : 0);
}

static int read_rows(struct live *live, struct decoder *decoder,
		     struct error *error)
{
	struct decoder of_held = { .names = &live->names,
				   .snapshot = live->held };

	if (module_ask_with(&live->module, MEMNODE_CMD_ROW_GET,
			    live->hold.all_live ? ASK_ALL_LIVE : 0, decoder,
			    error))
		return -1;
	if (!live->held)
		return 0;
	return module_ask_with(&live->module, MEMNODE_CMD_ROW_GET,
			       ASK_HOLD_LIVE, &of_held, error);
}

/* A CROWDED that overtakes the ack would wake nobody, and keep others from coming. */
static int confirm(struct live *live, struct error *error)
{
	do {
		live->module.netlink.notified = false;
		if (module_tell(&live->module, MEMNODE_CMD_CONFIRM, error))
			return -1;
	} while (live->module.netlink.notified);
	return 0;
}

int live_next(struct live *live, struct snapshot *snapshot, struct error *error)
{
	struct decoder decoder = {
		.names = &live->names,
		.snapshot = snapshot,
	};

	if (live->failure.text[0])
		return error_set(error, "%s", live->failure.text);
	live_prune_names(live);
	if (module_ask(&live->module, MEMNODE_CMD_WINDOW, 0, &decoder, error) ||
	    read_rows(live, &decoder, error) || collect_samples(live, error) ||
	    live_fetch_names(live, &decoder, error) ||
	    sysfs_read_topology(SYSFS_ROOT, &snapshot->topology, error))
		return -1;

	follow_mappings(live);
	snapshot->lost_mappings = lost_mappings(live);
	snapshot_subtract(snapshot, &live->baseline);
	live_mark_nameless_rows(snapshot, live->name_dumps);
	backlog_move(&live->backlog, snapshot);
	drop_hidden_rows(snapshot, live->hold.hidden);
	if (live->hold.owners)
		owners_filter(live->hold.owners, snapshot);
	if (live->feed.running && add_accesses(live, snapshot, error))
		return -1;
	live_resolve(live, snapshot);
	if (live->held) {
		drop_hidden_rows(live->held, live->hold.hidden);
		live_resolve(live, live->held);
	}
	return confirm(live, error);
}

int live_fd(const struct live *live)
{
	return live->epoll;
}

/* The module is short of room, and can drop the rows that we have read. */
static int drain_rows(struct live *live, struct decoder *decoder,
		      struct error *error)
{
	live_prune_names(live);
	if (module_ask(&live->module, MEMNODE_CMD_ROW_GET, 0, decoder, error) ||
	    live_fetch_names(live, decoder, error) || confirm(live, error))
		return -1;

	snapshot_subtract_rows(decoder->snapshot, &live->baseline);
	drop_hidden_rows(decoder->snapshot, live->hold.hidden);
	follow_mappings(live);
	live_resolve(live, decoder->snapshot);
	backlog_add(&live->backlog, decoder->snapshot);
	return 0;
}

/* Names are fetched now, since a record may be reclaimed before the report. */
static void drain(struct live *live, struct error *error)
{
	struct snapshot part = {};
	struct decoder decoder = { .names = &live->names, .snapshot = &part };

	if (!module_ask_with(&live->module, MEMNODE_CMD_WINDOW, ASK_ACCESS_ONLY,
			     &decoder, error) &&
	    !collect_samples(live, error) &&
	    !(live->feed.needs_names &&
	      live_fetch_names(live, &decoder, error)) &&
	    live->module.netlink.notified)
		drain_rows(live, &decoder, error);
	snapshot_free(&part);
}

void live_update(struct live *live)
{
	follow_mappings(live);
	netlink_listen(&live->module.netlink);
	if ((feed_is_due(&live->feed) || live->module.netlink.notified) &&
	    !live->failure.text[0])
		drain(live, &live->failure);
}
