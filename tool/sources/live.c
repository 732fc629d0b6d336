// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "sources/live.h"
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
	if (live->symbols)
		user_symbols_close(live->symbols);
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
	if (hold->trackers & TRACK_SLAB)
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

int live_start(struct live *live, const struct hold *hold, struct error *error)
{
	if (hold->keys & MEMNODE_KEY_USER_SITE) {
		live->symbols = user_symbols_open(error->text,
						  sizeof(error->text));
		if (!live->symbols)
			return -1;
	}
	live->name_dumps = choose_name_dumps(hold);

	if (module_hold(&live->module, hold, error))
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

int live_next(struct live *live, struct snapshot *snapshot, struct error *error)
{
	struct decoder decoder = {
		.names = &live->names,
		.snapshot = snapshot,
	};

	if (module_ask(&live->module, MEMNODE_CMD_WINDOW, 0, &decoder, error) ||
	    module_ask(&live->module, MEMNODE_CMD_ROW_GET, 0, &decoder,
		       error) ||
	    fetch_names(live, &decoder, error) ||
	    sysfs_read_topology(SYSFS_ROOT, &snapshot->topology, error))
		return -1;

	if (live->symbols) {
		user_symbols_update(live->symbols);
		snapshot->lost_mappings = user_symbols_lost(live->symbols);
	}
	snapshot_subtract(snapshot, &live->baseline);
	snapshot_resolve(snapshot, &live->names);
	sysfs_resolve_caches(SYSFS_ROOT, snapshot, &live->names);
	for (size_t i = 0; live->symbols && i < snapshot->nr_rows; i++)
		resolve_user_site(live, snapshot->rows[i].origin->user_site);
	return 0;
}

int live_fd(const struct live *live)
{
	return live->symbols ? user_symbols_fd(live->symbols) : -1;
}

void live_update(struct live *live)
{
	if (live->symbols)
		user_symbols_update(live->symbols);
}
