/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the memory of processes into a placement, each page once. */
#ifndef MEMNODE_SOURCE_WHERE_CENSUS_H
#define MEMNODE_SOURCE_WHERE_CENSUS_H

#include "model/placement.h"
#include "source/module/module.h"
#include "util/number_set.h"

/* Set the first four, and leave the rest zero. */
struct census {
	struct module *module;
	const struct topology *topology;
	struct placement *placement;
	/* Several will be counted: their rows are by process, not by mapping. */
	bool of_many;

	struct number_set processes, frames;
	struct hash_table files;
};

/* If @of_many, one that has exited or has no memory is passed over. */
int census_process(struct census *census, pid_t pid, struct error *error);
/* Finds the page at @address, and counts only its mapping. */
int census_address(struct census *census, pid_t pid, uint64_t address,
		   struct error *error);
/* Counts the processes in a cgroup's directory and below it. */
int census_cgroup(struct census *census, const char *directory,
		  struct error *error);
void census_free(struct census *census);

#endif
