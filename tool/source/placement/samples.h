/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the module's single samples to a placement's processes and regions. */
#ifndef MEMNODE_SOURCE_PLACEMENT_SAMPLES_H
#define MEMNODE_SOURCE_PLACEMENT_SAMPLES_H

#include "model/sample_log.h"
#include "model/sampling.h"
#include "source/placement/processes.h"

/* @placement is from processes_report() of @processes. */
void samples_join(const struct sample_log *log, const struct sampling *sampling,
		  const struct processes *processes,
		  struct placement *placement);

/*
 * Fills in the name, handle and size of a file that @region's users read or
 * write, but do not map. Leaves them as they are if it cannot be found.
 */
void open_file_identify(struct placement *placement,
			struct memory_region *region, uint32_t generation);

#endif
