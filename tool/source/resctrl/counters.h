/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of one resctrl group, read window by window. */
#ifndef MEMNODE_SOURCE_RESCTRL_COUNTERS_H
#define MEMNODE_SOURCE_RESCTRL_COUNTERS_H

#include "model/bandwidth.h"

/* All zeros is one that has not been read. */
struct counters {
	struct domain_dir *dirs; /* one for each cache domain */
	size_t nr_dirs;
};

/* The node of each last-level cache. */
struct cache_map {
	struct cache_domain *domains;
	size_t count;
};

void cache_map_read(struct cache_map *map, const char *sysfs);
void cache_map_free(struct cache_map *map);

/* Opens the first window. @is_new says that the group has counted nothing. */
void counters_start(struct counters *counters, const char *group, bool is_new,
		    const struct cache_map *map);

/* Adds a row for each domain to @bandwidth, and opens the next window. */
void counters_read(struct counters *counters, const char *group,
		   const struct thread_name *thread,
		   const struct cache_map *map, struct bandwidth *bandwidth);
void counters_free(struct counters *counters);

#endif
