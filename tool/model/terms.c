// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/terms.h"

#define NAME_OF(names, value) \
	((value) < ARRAY_SIZE(names) ? (names)[value] : NULL)

const struct tracker_terms trackers[NR_TRACKERS] = {
	[MEMNODE_TRACKER_PAGES] = { "pages", "Pages", "pages", "PAGES" },
	[MEMNODE_TRACKER_SLAB] = { "slab", "Slab objects", "objects",
				   "OBJECTS" },
};

const struct cause known_causes[] = {
	{ "unknown_free", TRACK_ALL, "allocated before the run, or unseen" },
	{ "overwritten", TRACK_ALL, "allocated again with no free seen" },
	{ "table_full", TRACK_ALL, "counted under an overflow row" },
	{ "no_row", TRACK_ALL, "no room even for an overflow row" },
	{ "out_of_range", TRACK_PAGES, "in memory that has no records" },
	{ "no_state", TRACK_ALL, "on a CPU without tables, or nested" },
	{ "hook_missed", TRACK_ALL, "calls that a kprobe did not follow" },
	{ "unseen_alloc", TRACK_SLAB, "freed again with no allocation seen" },
	{},
};

const char *cause_meaning(const char *name)
{
	const struct cause *cause = known_causes;

	while (cause->name && strcmp(cause->name, name) != 0)
		cause++;
	return cause->meaning;
}

const char *context_name(uint32_t context)
{
	static const char *const names[] = {
		[MEMNODE_CONTEXT_TASK] = "task",
		[MEMNODE_CONTEXT_SOFTIRQ] = "softirq",
		[MEMNODE_CONTEXT_HARDIRQ] = "hardirq",
		[MEMNODE_CONTEXT_NMI] = "nmi",
	};

	return NAME_OF(names, context);
}

const char *reason_name(uint32_t reason)
{
	static const char *const names[NR_REASONS] = {
		[MEMNODE_REASON_REQUESTED] = "requested",
		[MEMNODE_REASON_NO_LOCAL_MEMORY] = "no_local_memory",
		[MEMNODE_REASON_ACCIDENT] = "accident",
		[MEMNODE_REASON_UNKNOWN] = "unknown",
	};

	return NAME_OF(names, reason);
}

const char *coverage_name(uint32_t coverage)
{
	static const char *const names[] = {
		[MEMNODE_COVERAGE_SEEN] = "seen",
		[MEMNODE_COVERAGE_POOLED] = "pooled",
		[MEMNODE_COVERAGE_GAP] = "gap",
	};

	return NAME_OF(names, coverage);
}
