// SPDX-License-Identifier: GPL-2.0
/* The names that reports give to the protocol's constants. */
#include <string.h>

#include "model/constants.h"

#define NAME_OF(names, value) \
	((value) < ARRAY_SIZE(names) ? (names)[value] : NULL)

const struct tracker_names trackers[NR_TRACKERS] = {
	[MEMNODE_TRACKER_PAGES] = { "pages", "Pages", "pages", "PAGES" },
	[MEMNODE_TRACKER_SLAB] = { "slab", "Slab objects", "objects",
				   "OBJECTS" },
	[MEMNODE_TRACKER_ACCESS] = { "access", "Accesses", "samples",
				     "SAMPLES" },
};

const struct cause known_causes[] = {
	{ "unknown_free", TRACK_ALLOC, "allocated before the run, or unseen" },
	{ "overwritten", TRACK_ALLOC, "allocated again with no free seen" },
	{ "table_full", TRACK_ALLOC, "counted under an overflow row" },
	{ "no_row", TRACK_ALLOC, "no room even for an overflow row" },
	{ "out_of_range", TRACK_PAGES, "in memory that has no records" },
	{ "no_state", TRACK_ALLOC, "on a CPU without tables, or nested" },
	{ "hook_missed", TRACK_ALLOC, "calls that a kprobe did not follow" },
	{ "unseen_alloc", TRACK_SLAB, "freed again with no allocation seen" },
	{ "passed_over", TRACK_ALLOC,
	  "left out of a sample, above the ceiling" },
	{ "idle", 0, "the CPU had nothing to do" },
	{ "not_memory", 0, "at an instruction that touches no memory" },
	{ "undecoded", 0, "at an instruction that could not be decoded" },
	{ "address_lost", 0, "a load had overwritten its address" },
	{ "no_address", 0, "the PMU gave no address" },
	{ "unmapped", 0, "no page was mapped at the address" },
	{ "not_ram", 0, "in device memory" },
	{ "guest", 0, "in a virtual machine" },
	{ "throttled", 0, "times that perf paused a counter for a tick" },
	{ "counter_lost", 0, "times that a CPU had no working counter" },
	{},
};

const char *cause_meaning(const char *name)
{
	const struct cause *cause = known_causes;

	while (cause->name && strcmp(cause->name, name) != 0)
		cause++;
	return cause->meaning;
}

bool cause_is_outage(const char *name)
{
	return !strcmp(name, "throttled") || !strcmp(name, "counter_lost");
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

const char *move_cause_name(uint32_t cause)
{
	static const char *const names[NR_MOVE_CAUSES] = {
		[MEMNODE_MOVE_OTHER] = "other",
		[MEMNODE_MOVE_BALANCING] = "balancing",
		[MEMNODE_MOVE_REQUEST] = "request",
		[MEMNODE_MOVE_COMPACTION] = "compaction",
		[MEMNODE_MOVE_DEMOTION] = "demotion",
		[MEMNODE_MOVE_PROMOTION] = "promotion",
		[MEMNODE_MOVE_COLLAPSE] = "collapse",
	};

	return NAME_OF(names, cause);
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
