// SPDX-License-Identifier: GPL-2.0
#include "os/cgroup.h"
#include "source/module/live_names.h"
#include "os/sysfs.h"
#include "resolve/types/slab_aliases.h"

#define FRAME_KEYS                                                      \
	(MEMNODE_KEY_SITE | MEMNODE_KEY_STACK | MEMNODE_KEY_FREE_SITE | \
	 MEMNODE_KEY_FREE_STACK)

/* So many origins are not worth pruning. */
#define SPARE_ORIGINS 65536

/* Other clients may have the module record far more than this hold needs. */
uint32_t live_name_dumps(const struct hold *hold)
{
	uint32_t dumps = BIT(MEMNODE_CMD_ORIGIN_GET);

	if (hold->keys & FRAME_KEYS)
		dumps |= BIT(MEMNODE_CMD_FRAME_GET);
	if (hold->keys & (OWNER_KEYS | MEMNODE_KEY_FREE_PROCESS))
		dumps |= BIT(MEMNODE_CMD_OWNER_GET);
	if (hold->keys & MEMNODE_KEY_USER_SITE)
		dumps |= BIT(MEMNODE_CMD_USER_SITE_GET);
	if (hold->keys & MEMNODE_KEY_CGROUP)
		dumps |= BIT(MEMNODE_CMD_CGROUP_GET);
	if ((hold->trackers & TRACK_SLAB) || (hold->keys & MEMNODE_KEY_DATUM))
		dumps |= BIT(MEMNODE_CMD_CACHE_GET);
	return dumps;
}

int live_ask_names(struct live *live, uint32_t dumps, uint64_t since,
		   struct decoder *decoder, struct error *error)
{
	/* In the commands' order, a record refers only to those yet to come. */
	for (enum memnode_cmd command = MEMNODE_CMD_ORIGIN_GET;
	     command <= MEMNODE_CMD_CACHE_GET; command++) {
		if ((dumps & BIT(command)) &&
		    module_ask(&live->module, command, since, decoder, error))
			return -1;
	}
	return 0;
}

int live_fetch_names(struct live *live, struct decoder *decoder,
		     struct error *error)
{
	const struct hold borrowed = { .keys = live->older.borrowed };

	if (live_ask_names(live, live->name_dumps | live_name_dumps(&borrowed),
			   live->since, decoder, error))
		return -1;
	live->since = decoder->mark;
	live->feed.needs_names = false;
	return 0;
}

static void resolve_user_site(struct live *live, struct user_site *site)
{
	struct user_location *location = &site->location;
	struct atoms *atoms = &live->names.atoms;

	if (!site->entry.described || site->entry.resolved)
		return;

	user_symbols_resolve(live->symbols, &site->sample, location);
	location->function = atom_text(atoms, location->function);
	location->dso = atom_text(atoms, location->dso);
	location->file = atom_text(atoms, location->file);
	location->via = atom_text(atoms, location->via);
	location->problem = atom_text(atoms, location->problem);
	site->entry.resolved = true;
}

static bool is_missing(const struct entry *entry, uint32_t dumps,
		       enum memnode_cmd dump)
{
	return (dumps & BIT(dump)) && entry->id && !entry->described;
}

/* Reclaim may have taken a row's names before they were read. Returns how many. */
size_t live_mark_nameless_rows(struct snapshot *snapshot, uint32_t dumps)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];
		const struct origin *origin = row->origin;

		if (is_missing(&origin->entry, dumps, MEMNODE_CMD_ORIGIN_GET) ||
		    is_missing(&origin->frame->entry, dumps,
			       MEMNODE_CMD_FRAME_GET) ||
		    is_missing(&row_owner(row)->entry, dumps,
			       MEMNODE_CMD_OWNER_GET) ||
		    is_missing(&row_owner(row)->cgroup->entry, dumps,
			       MEMNODE_CMD_CGROUP_GET)) {
			row->flags |= MEMNODE_ROW_F_OVERFLOW;
			count++;
		}
	}
	return count;
}

/* Naming a site may read a program, so borrow only those that findings use. */
static bool needs_user_site(const struct live *live, const struct row *row)
{
	if (!live->symbols)
		return false;
	return (live->hold.keys & MEMNODE_KEY_USER_SITE) || row->access ||
	       row->kind == MEMNODE_ROW_MOVE || row_is_remote(row) ||
	       row_is_cross_node(row);
}

/* If workloads are only in cgroup v1, the root has that warning for a path. */
static void check_root_cgroup(struct cgroup *cgroup)
{
	if (cgroup->parent || !cgroup->path || cgroup->checked)
		return;
	cgroup->checked = true;
	cgroup->problem = cgroup_v1_problem();
	if (cgroup->problem)
		cgroup->path = NULL;
}

void live_resolve(struct live *live, struct snapshot *snapshot)
{
	snapshot_resolve(snapshot, &live->names);
	slab_aliases_read(SYSFS_ROOT, snapshot, &live->names);
	slab_aliases_resolve(snapshot, &live->names);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		older_mark_origin(&live->older, row->origin);
		check_root_cgroup(row_owner(row)->cgroup);
		if (needs_user_site(live, row))
			resolve_user_site(live, row->origin->user_site);
	}
	for (size_t i = 0; live->types && i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].access)
			type_resolver_resolve(live->types,
					      snapshot->rows[i].access);
	}
}

/* What is pruned but still in the module has to be sent again. */
void live_prune_names(struct live *live)
{
	const struct access_table *samples = &live->feed.table;

	if (!live->hold.prune_names ||
	    live->names.origins.count < 2 * live->origins_kept + SPARE_ORIGINS)
		return;

	backlog_keep_names(&live->backlog);
	for (size_t i = 0; i < samples->count; i++) {
		names_keep_origin(samples->items[i]->origin);
		names_keep_owner(samples->items[i]->owner);
	}
	names_prune(&live->names);
	live->origins_kept = live->names.origins.count;
	live->since = 0;
}
