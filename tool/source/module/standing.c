// SPDX-License-Identifier: GPL-2.0
/* The source that reads the standing hold, which "memnodectl start" leaves. */
#include <stdlib.h>
#include <string.h>

#include "os/cgroup.h"
#include "source/module/client.h"
#include "os/sysfs.h"
#include "source/scope.h"

/* The rows are read again if the module freed their records meanwhile. */
#define MAX_ATTEMPTS 4

static int read_totals(struct module *module, const struct standing *standing,
		       struct decoder *decoder, struct error *error)
{
	const uint32_t dumps = name_dumps(standing->trackers, standing->keys);
	int attempts = MAX_ATTEMPTS;

	if (module_ask(module, MEMNODE_CMD_WINDOW, 0, decoder, error))
		return -1;
	do {
		if (module_ask(module, MEMNODE_CMD_ROW_GET, ASK_ALL_LIVE,
			       decoder, error) ||
		    module_ask_names(module, dumps, 0, decoder, error))
			return -1;
	} while (mark_nameless_rows(decoder->snapshot, dumps) && --attempts);

	if ((standing->trackers & TRACK_ACCESS) &&
	    module_ask(module, MEMNODE_CMD_ACCESS_GET, 0, decoder, error))
		return -1;
	return module_tell(module, MEMNODE_CMD_CONFIRM, error);
}

static int read_standing(struct source *source, struct window *window,
			 struct error *error)
{
	struct client *client = container_of(source, struct client, source);
	const struct standing *standing = &client->status.standing;
	struct snapshot *snapshot = &window->snapshot;
	struct names *names = &client->naming.names;
	struct snapshot batch = {};
	struct decoder decoder = {
		.names = names,
		.snapshot = snapshot,
		.batch = &batch,
	};
	int ret = read_totals(&client->module, standing, &decoder, error);

	for (size_t i = 0; i < batch.nr_rows; i++)
		row_table_add_samples(&client->samples, &batch.rows[i], names);
	row_table_move(&client->samples, snapshot);
	snapshot_free(&batch);
	if (ret)
		return -1;

	snapshot->start = standing->since;
	naming_resolve(&client->naming, &client->hold, snapshot);
	return sysfs_read_topology(SYSFS_ROOT, &snapshot->topology, error);
}

static const struct source_ops standing_ops = {
	.read = read_standing,
	.close = client_close_source,
};

void client_use_standing(struct client *client)
{
	client->source.ops = &standing_ops;
	client->module.standing = true;
}

/* Rows have their paths as valid UTF-8, so stat() could miss one that exists. */
static void list_paths(const char *root, struct atoms *atoms,
		       struct hash_table *paths)
{
	FTS *tree = cgroup_tree_open(root);
	const FTSENT *entry;

	while ((entry = fts_read(tree))) {
		const char *path;

		if (entry->fts_info != FTS_D)
			continue;
		path = entry->fts_path + strlen(root);
		path = atom_text(atoms, path[0] ? path : "/");
		hash_put(paths, (uintptr_t)path, (void *)path);
	}
	fts_close(tree);
}

static bool has_paths(const struct snapshot *snapshot)
{
	for_each_row(row, snapshot) {
		if (row_owner(row)->cgroup->path)
			return true;
	}
	return false;
}

int mark_removed_cgroups(const struct snapshot *snapshot, struct names *names,
			 struct error *error)
{
	char *root = cgroup_find_directory(".", error);
	struct hash_table paths = {};

	/* Where workloads are only in cgroup v1, v2 need not be mounted. */
	if (!root && !has_paths(snapshot))
		return 0;
	if (!root)
		return error_set(
			error,
			"the machine's cgroup2 root is not mounted here, so removed cgroups cannot be told from others; give --by cache,site, or --interval");

	list_paths(root, &names->owner_atoms, &paths);
	for_each_row(row, snapshot) {
		struct owner *owner = row_owner(row);
		const char *path = owner->cgroup->path;

		if (path && !hash_get(&paths, (uintptr_t)path))
			owner->flags |= MEMNODE_OWNER_F_CGROUP_GONE;
	}
	hash_free(&paths, NULL);
	free(root);
	return 0;
}
