// SPDX-License-Identifier: GPL-2.0
/* Reads the hold that start left. */
#include <stdlib.h>

#include "source/module/live_names.h"
#include "os/sysfs.h"

#define STANDING_ATTEMPTS 4

static int read_standing(struct live *live, struct decoder *decoder,
			 struct error *error)
{
	const struct standing *standing = &live->status.standing;
	const struct hold hold = { standing->trackers, .keys = standing->keys };
	const uint32_t dumps = live_name_dumps(&hold);
	struct module *module = &live->module;
	int attempts = STANDING_ATTEMPTS;

	if (module_ask(module, MEMNODE_CMD_WINDOW, 0, decoder, error))
		return -1;
	do {
		if (module_ask_with(module, MEMNODE_CMD_ROW_GET, ASK_ALL_LIVE,
				    decoder, error) ||
		    live_ask_names(live, dumps, 0, decoder, error))
			return -1;
	} while (live_mark_nameless_rows(decoder->snapshot, dumps) &&
		 --attempts);

	if ((standing->trackers & TRACK_ACCESS) &&
	    module_ask(module, MEMNODE_CMD_ACCESS_GET, 0, decoder, error))
		return -1;
	return module_tell(module, MEMNODE_CMD_CONFIRM, error);
}

int live_read_standing(struct live *live, struct snapshot *snapshot,
		       struct error *error)
{
	struct access_table samples = {};
	struct access_batch batch = {};
	struct decoder decoder = {
		.names = &live->names,
		.snapshot = snapshot,
		.batch = &batch,
	};
	int ret;

	live->module.standing = true;
	ret = read_standing(live, &decoder, error);
	live->module.standing = false;

	for (size_t i = 0; i < batch.count; i++)
		access_table_add(&samples, &batch.items[i], &live->names);
	access_table_move(&samples, snapshot, &live->names);
	access_table_free(&samples);
	free(batch.items);
	if (ret)
		return -1;

	snapshot->start = live->status.standing.since;
	live_resolve(live, snapshot);
	return sysfs_read_topology(SYSFS_ROOT, &snapshot->topology, error);
}
