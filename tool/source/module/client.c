// SPDX-License-Identifier: GPL-2.0
/*
 * The source that reads a hold of its own. Between reads it drains the module:
 * samples before a CPU's table can fill, and rows when the module asks for room.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "source/module/client.h"
#include "source/module/sampler.h"
#include "os/sysfs.h"
#include "source/scope.h"
#include "util/file.h"

/* So many origins are not worth pruning. */
#define SPARE_ORIGINS 65536

static struct decoder decoder_for(struct client *client,
				  struct snapshot *snapshot)
{
	return (struct decoder){ .names = &client->naming.names,
				 .snapshot = snapshot };
}

/* Reads the records that are new. @decoder must have had a WINDOW's reply. */
static int read_names(struct client *client, struct decoder *decoder,
		      struct error *error)
{
	const struct hold *hold = &client->hold;
	uint32_t dumps = name_dumps(hold->trackers,
				    hold->keys | hold->borrowed);

	if (module_ask_names(&client->module, dumps, client->named_until,
			     decoder, error))
		return -1;
	client->named_until = decoder->mark;
	client->samples_need_names = false;
	return 0;
}

/* Frees the records that nothing refers to, each time their number doubles. */
static void prune_names(struct client *client)
{
	struct names *names = &client->naming.names;

	if (client->hold.keeps_names ||
	    names->tables[NAME_ORIGIN].count <
		    2 * client->origins_kept + SPARE_ORIGINS)
		return;

	row_table_keep_names(&client->backlog);
	row_table_keep_names(&client->samples);
	names_prune(names);
	client->origins_kept = names->tables[NAME_ORIGIN].count;
	/* The module may still use some of them, so it must send all again. */
	client->named_until = 0;
}

static bool is_unread(const struct entry *entry)
{
	return entry->id && !entry->described;
}

/* Takes in the samples that the last WINDOW handed over. */
static int read_samples(struct client *client, struct error *error)
{
	struct naming *naming = &client->naming;
	struct snapshot batch = {};
	struct decoder decoder = { .names = &naming->names,
				   .batch = &batch,
				   .log = &client->log };
	int ret;

	if (!client->drain_period)
		return 0;
	ret = module_ask(&client->module, MEMNODE_CMD_ACCESS_GET, 0, &decoder,
			 error);
	naming_update(naming);
	for (size_t i = 0; !ret && i < batch.nr_rows; i++) {
		const struct row *row = &batch.rows[i];
		struct access *access = row->access;

		naming_resolve_sample(naming, client->hold.keys, access);
		if (is_unread(&row->origin->entry) ||
		    is_unread(&access->owner->entry) ||
		    is_unread(&access->cache->entry))
			client->samples_need_names = true;
		row_table_add_samples(&client->samples, row, &naming->names);
	}
	snapshot_free(&batch);
	return ret;
}

/*
 * The module sends no second CROWDED before a CONFIRM. One that arrives ahead of
 * the ack has been read here and would wake nobody, so confirm that one too.
 */
static int confirm(struct module *module, struct error *error)
{
	do {
		module->netlink.notified = false;
		if (module_tell(module, MEMNODE_CMD_CONFIRM, error))
			return -1;
	} while (module->netlink.notified);
	return 0;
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

/* The module is short of room, and can drop the rows once they are confirmed. */
static int drain_rows(struct client *client, struct decoder *decoder,
		      struct error *error)
{
	struct module *module = &client->module;

	prune_names(client);
	if (module_ask(module, MEMNODE_CMD_ROW_GET, 0, decoder, error) ||
	    read_names(client, decoder, error) || confirm(module, error))
		return -1;

	snapshot_subtract_rows(decoder->snapshot, &client->baseline);
	drop_hidden_rows(decoder->snapshot, client->hold.hidden);
	naming_update(&client->naming);
	naming_resolve(&client->naming, &client->hold, decoder->snapshot);
	row_table_add_events(&client->backlog, decoder->snapshot);
	return 0;
}

static int drain(struct client *client, struct decoder *decoder,
		 struct error *error)
{
	if (module_ask(&client->module, MEMNODE_CMD_WINDOW, ASK_ACCESS_ONLY,
		       decoder, error) ||
	    read_samples(client, error))
		return -1;
	/* Now, as the module may free a record before the interval ends. */
	if (client->samples_need_names && read_names(client, decoder, error))
		return -1;
	if (client->module.netlink.notified)
		return drain_rows(client, decoder, error);
	return 0;
}

static void update_hold(struct source *source)
{
	struct client *client = container_of(source, struct client, source);
	struct snapshot part = {};
	struct decoder decoder = decoder_for(client, &part);
	bool is_due;

	naming_update(&client->naming);
	netlink_listen(&client->module.netlink);
	is_due = monotonic_now() >= source->due;
	if (is_due)
		source->due = next_tick(source->due, client->drain_period);
	if ((is_due || client->module.netlink.notified) &&
	    !client->failure.text[0])
		drain(client, &decoder, &client->failure);
	snapshot_free(&part);
}

/* A window's own live rows are only of what was allocated in it. */
static int read_all_live(struct client *client, struct snapshot *all,
			 struct error *error)
{
	struct decoder decoder = decoder_for(client, all);

	return module_ask(&client->module, MEMNODE_CMD_ROW_GET,
			  ASK_ALL_LIVE | ASK_HOLD_LIVE, &decoder, error);
}

/* Leaves out the rows with any of @unwanted flags. */
static struct value live_page_bytes(const struct snapshot *all,
				    uint32_t unwanted)
{
	struct value bytes = number_value(0);

	for_each_row(row, all) {
		if (row->kind == MEMNODE_ROW_LIVE &&
		    row->tracker == MEMNODE_TRACKER_PAGES &&
		    !(row->flags & unwanted))
			bytes.number += row->amount.bytes;
	}
	return bytes;
}

/* Null if the standing hold cannot tell whose pages are, or has been stopped. */
static struct value bytes_tracked_by_standing(struct client *client)
{
	const struct standing *standing = &client->status.standing;
	const struct scope *scope = client->hold.scope;
	bool whole = scope->kind == SCOPE_SYSTEM;
	struct value bytes = {};
	struct snapshot all = {};
	struct error ignored;

	if (standing->scoped || scope->kind == SCOPE_COMMAND ||
	    (scope_needs(scope) & ~standing->keys))
		return bytes;

	client->module.standing = true;
	if (!read_all_live(client, &all, &ignored) &&
	    !module_tell(&client->module, MEMNODE_CMD_CONFIRM, &ignored)) {
		scope_filter(scope, &all, &client->naming.names);
		bytes = live_page_bytes(&all,
					whole ? 0 : MEMNODE_ROW_F_OVERFLOW);
	}
	client->module.standing = false;
	snapshot_free(&all);
	return bytes;
}

/* A hold with a scope has no live rows of memory that is older than it. */
static bool standing_tracks_more(const struct client *client)
{
	enum scope_kind kind = client->hold.scope->kind;

	if (!(client->status.standing.trackers & TRACK_PAGES) ||
	    client->hold.all_live)
		return false;
	if (!(client->hold.trackers & TRACK_PAGES))
		return client->samples_joined;
	return kind != SCOPE_SYSTEM && kind != SCOPE_COMMAND;
}

/* Adds the samples, and how much of the scope's memory has a known origin. */
static int add_accesses(struct client *client, struct snapshot *snapshot,
			struct error *error)
{
	struct snapshot all = {};
	int ret = 0;

	row_table_move(&client->samples, snapshot);
	snapshot->resident_bytes = scope_resident_bytes(client->hold.scope,
							&snapshot->topology);
	if (standing_tracks_more(client)) {
		snapshot->tracked_bytes = bytes_tracked_by_standing(client);
	} else if (client->hold.trackers & TRACK_PAGES) {
		ret = read_all_live(client, &all, error);
		snapshot->tracked_bytes = live_page_bytes(&all, 0);
		snapshot_free(&all);
	}
	return ret;
}

/* Closes the module's window, and reads its running totals and new records. */
static int read_window(struct client *client, struct window *window,
		       struct error *error)
{
	struct decoder decoder = decoder_for(client, &window->snapshot);
	struct decoder of_held = decoder_for(client, &window->held);
	struct module *module = &client->module;

	if (module_ask(module, MEMNODE_CMD_WINDOW, 0, &decoder, error) ||
	    module_ask(module, MEMNODE_CMD_ROW_GET,
		       client->hold.all_live ? ASK_ALL_LIVE : 0, &decoder,
		       error))
		return -1;
	if (client->hold.with_held &&
	    module_ask(module, MEMNODE_CMD_ROW_GET, ASK_HOLD_LIVE, &of_held,
		       error))
		return -1;
	return read_samples(client, error) ?:
					     read_names(client, &decoder, error);
}

static int read_hold(struct source *source, struct window *window,
		     struct error *error)
{
	struct client *client = container_of(source, struct client, source);
	struct snapshot *snapshot = &window->snapshot;
	struct naming *naming = &client->naming;
	const struct hold *hold = &client->hold;

	if (client->failure.text[0])
		return error_set(error, "%s", client->failure.text);
	prune_names(client);
	if (read_window(client, window, error) ||
	    sysfs_read_topology(SYSFS_ROOT, &snapshot->topology, error))
		return -1;

	naming_update(naming);
	snapshot->lost_mappings = naming_lost(naming);
	snapshot_subtract(snapshot, &client->baseline);
	mark_nameless_rows(snapshot, name_dumps(hold->trackers, hold->keys));
	row_table_move(&client->backlog, snapshot);
	drop_hidden_rows(snapshot, hold->hidden);
	drop_hidden_rows(&window->held, hold->hidden);
	if (hold->filter)
		scope_filter(hold->filter, snapshot, &naming->names);
	if (client->drain_period && add_accesses(client, snapshot, error))
		return -1;

	window->log = client->log;
	window->has_log = hold->with_log && window->facts.sampling.frequency;
	client->log = (struct sample_log){};

	naming_resolve(naming, hold, snapshot);
	if (hold->with_held)
		naming_resolve(naming, hold, &window->held);
	if (confirm(&client->module, error))
		return -1;

	if (hold->layout && naming->types)
		window->facts.layout_type = type_resolver_find(
			naming->types, snapshot, hold->layout);
	window->facts.cgroup_removed = scope_was_removed(hold->filter ?:
								 hold->scope);
	return 0;
}

void client_close_source(struct source *source)
{
	client_close(container_of(source, struct client, source));
}

static const struct source_ops hold_ops = {
	.read = read_hold,
	.update = update_hold,
	.close = client_close_source,
};

int client_open(struct client *client, struct error *error)
{
	struct decoder decoder = {
		.names = &client->naming.names,
		.status = &client->status,
	};
	uint64_t object_mb;

	client->source = SOURCE_INIT(&hold_ops);
	if (module_open(&client->module, error) ||
	    module_ask(&client->module, MEMNODE_CMD_STATUS_GET, 0, &decoder,
		       error))
		return -1;
	if (!client->status.version)
		return error_set(error, "the module sent no status");

	if (file_read_number(UINT64_MAX, &object_mb,
			     MODULE_SYSFS "/parameters/object_mb"))
		client->status.object_mb = number_value(object_mb);
	return 0;
}

void client_close(struct client *client)
{
	module_close(&client->module);
	if (client->source.ops && client->source.fd >= 0)
		close(client->source.fd);
	row_table_free(&client->backlog);
	row_table_free(&client->samples);
	sample_log_free(&client->log);
	baseline_free(&client->baseline);
	naming_close(&client->naming);
	free(client->status.coverage.paths);
	*client = (struct client){};
}

/* Between HOLD and the first WINDOW. Samples without names are still of use. */
static void start_sampling(struct client *client, struct run_facts *facts)
{
	struct atoms *atoms = &client->naming.names.atoms;
	struct sampling *sampling = &facts->sampling;
	const struct hold *hold = &client->hold;
	uint32_t tracked = hold->trackers | client->status.standing.trackers;
	struct error cause;
	uint32_t rows;

	if (sampler_start(&client->module, &client->status, hold->sampling,
			  atoms, sampling, &rows, &cause)) {
		facts->unavailable[MEMNODE_TRACKER_ACCESS] =
			atom_text(atoms, cause.text);
		return;
	}
	client->drain_period = sampler_drain_period(sampling, hold->keys, rows);
	client->source.due = monotonic_now() + client->drain_period;
	client->samples_joined = (hold->keys & JOIN_KEYS) &&
				 (tracked & TRACK_PAGES);
	sampling->joined = client->samples_joined;
	sampling->nameless = naming_open_for_samples(&client->naming,
						     hold->keys);
}

static bool add_to_epoll(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

static int open_epoll(struct client *client, struct error *error)
{
	const struct naming *naming = &client->naming;
	const struct address_spaces *code =
		user_symbols_spaces(naming->symbols);
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	client->source.fd = epoll;
	if (epoll >= 0 &&
	    add_to_epoll(epoll,
			 mnl_socket_get_fd(client->module.netlink.socket)) &&
	    (!code || add_to_epoll(epoll, address_spaces_fd(code))) &&
	    (!naming->mappings ||
	     add_to_epoll(epoll, address_spaces_fd(naming->mappings))))
		return 0;
	return error_system(error, errno, "cannot wait for the module");
}

static int open_first_window(struct client *client, struct error *error)
{
	struct hold *hold = &client->hold;
	struct snapshot snapshot = {};
	struct decoder decoder = decoder_for(client, &snapshot);
	int ret = module_ask(&client->module, MEMNODE_CMD_WINDOW, 0, &decoder,
			     error);

	hold->first_id = decoder.mark;

	/* Older user sites can be named only while their programs still run. */
	if (!ret && client->naming.symbols &&
	    ((hold->keys | hold->borrowed) & MEMNODE_KEY_USER_SITE))
		ret = module_ask_names(&client->module,
				       BIT(MEMNODE_CMD_USER_SITE_GET), 0,
				       &decoder, error);
	snapshot_subtract(&snapshot, &client->baseline);
	snapshot_free(&snapshot);
	return ret;
}

int client_start(struct client *client, const struct hold *hold,
		 struct run_facts *facts, struct error *error)
{
	client->hold = *hold;
	key_list_add_recorded(&client->backlog_keys, hold->keys);
	client->backlog.by = &client->backlog_keys;
	if (naming_open(&client->naming, hold->keys, error) ||
	    module_hold(&client->module, hold, error))
		return -1;
	if (hold->trackers & TRACK_ACCESS)
		start_sampling(client, facts);
	return open_epoll(client, error) ?: open_first_window(client, error);
}
