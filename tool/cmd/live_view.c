// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "source/capture/selection.h"
#include "cmd/live_view.h"

#define RESTART "run 'memnodectl stop', then 'memnodectl start "

void live_view_default_keys(struct key_list *by, uint32_t recorded)
{
	if (recorded & MEMNODE_KEY_PROCESS)
		key_list_add(by, key_find("process"));
	if (recorded & MEMNODE_KEY_CGROUP)
		key_list_add(by, key_find("cgroup"));
}

static int check_recorded(const struct standing *standing, uint32_t tracked,
			  uint32_t needs, struct error *error)
{
	struct key_list recorded = {};
	char *missing, *all;

	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		if (tracked & ~standing->trackers & BIT(i))
			return error_set(error,
					 "--%s was not started; " RESTART
					 "--pages --slab'",
					 trackers[i].name);
	}
	key_list_add_recorded(&recorded, standing->keys);
	needs &= ~(recorded.needs | MEMNODE_KEY_REASON);
	if (!needs)
		return 0;

	missing = recorded_key_names(needs);
	all = recorded_key_names(needs | standing->keys);
	error_set(error, "%s was not collected; " RESTART "--by %s'", missing,
		  all);
	free(missing);
	free(all);
	return -1;
}

int live_view_plan(struct options *options, const struct standing *standing,
		   struct hold *hold, struct error *error)
{
	static const struct scope system = { .kind = SCOPE_SYSTEM };
	enum scope_kind kind = options->scope.kind;
	struct query *query = &options->query;
	uint32_t started = standing->trackers & TRACK_ALLOC;

	/* A command has no memory that is older than the run. */
	if (kind == SCOPE_COMMAND)
		started = 0;

	hold->all_live = true;
	query->moves_by_process = false;
	query->trackers &= TRACK_ALLOC;
	if (!query->trackers)
		query->trackers = started ? started : TRACK_ALLOC;
	if (!query->by.nr_keys)
		live_view_default_keys(&query->by,
				       started ? standing->keys : UINT32_MAX);
	if (!started)
		return 0;

	/* The module knows a scope only from the start of its hold. */
	if (kind != SCOPE_SYSTEM) {
		hold->owners = &options->scope;
		hold->scope = &system;
		hold->keys = owners_need(hold->owners);
	}
	return check_recorded(standing, query->trackers,
			      hold->keys | query_needs(query), error);
}
