// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "sources/live.h"
#include "sources/resident.h"
#include "sources/sysfs.h"
#include "util/file.h"
#include "util/parse.h"

#define FRAME_KEYS                                                      \
	(MEMNODE_KEY_SITE | MEMNODE_KEY_STACK | MEMNODE_KEY_FREE_SITE | \
	 MEMNODE_KEY_FREE_STACK)
#define OWNER_KEYS                                                       \
	(MEMNODE_KEY_PROCESS | MEMNODE_KEY_THREAD | MEMNODE_KEY_CGROUP | \
	 MEMNODE_KEY_FREE_PROCESS)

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
	if (live->feed.running && live->epoll >= 0)
		close(live->epoll);
	feed_close(&live->feed);
	if (live->symbols)
		user_symbols_close(live->symbols);
	type_resolver_free(live->types);
	baseline_free(&live->baseline);
	names_free(&live->names);
	free(live->status.coverage.paths);
	*live = (struct live){};
}

/* Other clients may have the module record far more than this hold needs. */
static uint32_t choose_name_dumps(const struct hold *hold)
{
	uint32_t dumps = BIT(MEMNODE_CMD_ORIGIN_GET);

	if (hold->keys & FRAME_KEYS)
		dumps |= BIT(MEMNODE_CMD_FRAME_GET);
	if (hold->keys & OWNER_KEYS)
		dumps |= BIT(MEMNODE_CMD_OWNER_GET);
	if (hold->keys & MEMNODE_KEY_USER_SITE)
		dumps |= BIT(MEMNODE_CMD_USER_SITE_GET);
	if (hold->keys & MEMNODE_KEY_CGROUP)
		dumps |= BIT(MEMNODE_CMD_CGROUP_GET);
	if ((hold->trackers & TRACK_SLAB) || (hold->keys & MEMNODE_KEY_DATUM))
		dumps |= BIT(MEMNODE_CMD_CACHE_GET);
	return dumps;
}

static int open_first_window(struct live *live, struct error *error)
{
	struct snapshot snapshot = {};
	struct decoder decoder = {
		.names = &live->names,
		.snapshot = &snapshot,
	};
	int ret;

	ret = module_ask(&live->module, MEMNODE_CMD_ROW_GET, 0, &decoder,
			 error);
	if (!ret)
		ret = module_ask(&live->module, MEMNODE_CMD_WINDOW, 0, &decoder,
				 error);
	snapshot_subtract(&snapshot, &live->baseline);
	snapshot_free(&snapshot);
	return ret;
}

static bool watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

static int watch_feed(struct live *live, struct error *error)
{
	const struct data_mappings *mappings = live->feed.mappings;
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	live->epoll = epoll;
	if (epoll >= 0 && watch(epoll, live->feed.timer) &&
	    (!live->symbols || watch(epoll, user_symbols_fd(live->symbols))) &&
	    (!mappings || watch(epoll, data_mappings_fd(mappings))))
		return 0;
	return error_system(error, errno, "cannot wait for samples");
}

/* Samples are worth having even if user code cannot be named. */
static int start_feed(struct live *live, struct error *error)
{
	struct feed *feed = &live->feed;
	struct error cause;

	feed_start(feed, &live->module, &live->status, &live->hold,
		   &live->names);
	if (!feed->running)
		return 0;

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
	return watch_feed(live, error);
}

int live_start(struct live *live, const struct hold *hold, struct error *error)
{
	if (hold->keys & MEMNODE_KEY_USER_SITE) {
		live->symbols = user_symbols_open(error->text,
						  sizeof(error->text));
		if (!live->symbols)
			return -1;
	}
	live->hold = *hold;
	live->name_dumps = choose_name_dumps(hold);

	if (module_hold(&live->module, hold, error) ||
	    ((hold->trackers & TRACK_ACCESS) && start_feed(live, error)))
		return -1;
	return open_first_window(live, error);
}

static int fetch_names(struct live *live, struct decoder *decoder,
		       struct error *error)
{
	/* In the commands' order, a record refers only to those yet to come. */
	for (enum memnode_cmd command = MEMNODE_CMD_ORIGIN_GET;
	     command <= MEMNODE_CMD_CACHE_GET; command++) {
		if ((live->name_dumps & BIT(command)) &&
		    module_ask(&live->module, command, live->since, decoder,
			       error))
			return -1;
	}
	live->since = decoder->mark;
	live->feed.needs_names = false;
	return 0;
}

static void resolve_user_site(struct live *live, struct user_site *site)
{
	struct user_location *location = &site->location;
	struct atoms *atoms = &live->names.atoms;

	if (!site->record.described || site->record.resolved)
		return;

	user_symbols_resolve(live->symbols, &site->sample, location);
	location->function = atom_text(atoms, location->function);
	location->dso = atom_text(atoms, location->dso);
	location->file = atom_text(atoms, location->file);
	location->via = atom_text(atoms, location->via);
	location->problem = atom_text(atoms, location->problem);
	site->record.resolved = true;
}

static int collect_samples(struct live *live, struct error *error)
{
	if (!live->feed.running)
		return 0;
	return feed_collect(&live->feed, &live->module, live->symbols,
			    &live->names, error);
}

/* The snapshot's own live rows are only those of its window. */
static int count_tracked(struct live *live, struct value *bytes,
			 struct error *error)
{
	struct snapshot all = {};
	struct decoder decoder = { .names = &live->names, .snapshot = &all };
	int ret = module_ask_with(&live->module, MEMNODE_CMD_ROW_GET,
				  MEMNODE_A_ALL_LIVE, &decoder, error);

	*bytes = number_value(0);
	for (size_t i = 0; i < all.nr_rows; i++) {
		const struct row *row = &all.rows[i];

		if (row->kind == MEMNODE_ROW_LIVE &&
		    row->tracker == MEMNODE_TRACKER_PAGES)
			bytes->number += row->amount.bytes;
	}
	snapshot_free(&all);
	return ret;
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
	drop_hidden_rows(snapshot, live->hold.hidden);
	access_table_move(&live->feed.table, snapshot, &live->names);
	snapshot->resident_bytes = resident_bytes(live->hold.scope,
						  &snapshot->topology);
	if (!(live->hold.trackers & TRACK_PAGES))
		return 0;
	return count_tracked(live, &snapshot->tracked_bytes, error);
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

static void resolve(struct live *live, struct snapshot *snapshot)
{
	snapshot_resolve(snapshot, &live->names);
	sysfs_resolve_caches(SYSFS_ROOT, snapshot, &live->names);
	for (size_t i = 0; live->symbols && i < snapshot->nr_rows; i++)
		resolve_user_site(live, snapshot->rows[i].origin->user_site);
	for (size_t i = 0; live->types && i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].access)
			type_resolver_resolve(live->types,
					      snapshot->rows[i].access);
	}
}

int live_next(struct live *live, struct snapshot *snapshot, struct error *error)
{
	struct decoder decoder = {
		.names = &live->names,
		.snapshot = snapshot,
	};

	if (live->failure.text[0])
		return error_set(error, "%s", live->failure.text);
	if (module_ask(&live->module, MEMNODE_CMD_WINDOW, 0, &decoder, error) ||
	    module_ask(&live->module, MEMNODE_CMD_ROW_GET, 0, &decoder,
		       error) ||
	    collect_samples(live, error) ||
	    fetch_names(live, &decoder, error) ||
	    sysfs_read_topology(SYSFS_ROOT, &snapshot->topology, error))
		return -1;

	follow_mappings(live);
	snapshot->lost_mappings = lost_mappings(live);
	snapshot_subtract(snapshot, &live->baseline);
	if (live->feed.running && add_accesses(live, snapshot, error))
		return -1;
	resolve(live, snapshot);
	return 0;
}

int live_fd(const struct live *live)
{
	if (live->feed.running)
		return live->epoll;
	return live->symbols ? user_symbols_fd(live->symbols) : -1;
}

/* Names are fetched now, since a record may be reclaimed before the report. */
static void drain(struct live *live, struct error *error)
{
	struct snapshot totals = {};
	struct decoder decoder = { .names = &live->names, .snapshot = &totals };

	if (!module_ask_with(&live->module, MEMNODE_CMD_WINDOW,
			     MEMNODE_A_ACCESS_ONLY, &decoder, error) &&
	    !collect_samples(live, error) && live->feed.needs_names)
		fetch_names(live, &decoder, error);
	snapshot_free(&totals);
}

void live_update(struct live *live)
{
	follow_mappings(live);
	if (feed_is_due(&live->feed) && !live->failure.text[0])
		drain(live, &live->failure);
}
