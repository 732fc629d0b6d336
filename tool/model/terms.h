/* SPDX-License-Identifier: GPL-2.0 */
/* The words for the protocol's constants. */
#ifndef MEMNODE_MODEL_TERMS_H
#define MEMNODE_MODEL_TERMS_H

#include <stddef.h>
#include <stdint.h>

#include "uapi/memnode.h"
#include "util/macros.h"

#define NR_TRACKERS (MEMNODE_TRACKER_SLAB + 1)
#define TRACK_PAGES BIT(MEMNODE_TRACKER_PAGES)
#define TRACK_SLAB BIT(MEMNODE_TRACKER_SLAB)
#define TRACK_ALL (TRACK_PAGES | TRACK_SLAB)

#define FIRST_REASON MEMNODE_REASON_REQUESTED
#define NR_REASONS (MEMNODE_REASON_UNKNOWN + 1)

struct tracker_terms {
	const char *name; /* the flag, and the member in JSON */
	const char *title;
	const char *unit; /* what is counted, in the plural */
	const char *heading; /* of the column of counts */
};

/* A reason for which events are missed. */
struct cause {
	const char *name;
	uint32_t trackers;
	const char *meaning;
};

extern const struct tracker_terms trackers[NR_TRACKERS];

/* It ends with a NULL name. */
extern const struct cause known_causes[];

/* These return NULL for what came after this release. */
const char *cause_meaning(const char *name);
const char *context_name(uint32_t context);
const char *reason_name(uint32_t reason);
const char *coverage_name(uint32_t coverage);

#endif
