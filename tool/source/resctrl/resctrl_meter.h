/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of one resctrl group, read window by window. */
#ifndef MEMNODE_SOURCE_RESCTRL_RESCTRL_METER_H
#define MEMNODE_SOURCE_RESCTRL_RESCTRL_METER_H

#include "model/bandwidth.h"

/* All zeros is one that has not been read. */
struct meter {
	struct dial *dials; /* one for each cache domain */
	size_t nr_dials;
};

/* The node of each last-level cache. */
struct cache_map {
	struct cache_domain *domains;
	size_t count;
};

void cache_map_read(struct cache_map *map, const char *sysfs);
void cache_map_free(struct cache_map *map);

/* Opens the first window. @is_new says that the group has counted nothing. */
void meter_start(struct meter *meter, const char *group, bool is_new,
		 const struct cache_map *map);

/* Adds a row for each domain to @bandwidth, and opens the next window. */
void meter_read(struct meter *meter, const char *group,
		const struct thread_name *thread, const struct cache_map *map,
		struct bandwidth *bandwidth);
void meter_free(struct meter *meter);

#endif
