// SPDX-License-Identifier: GPL-2.0
/* Names the sources of samples, and says what each one measures. */
#include <string.h>

#include "model/sampling.h"
#include "util/text.h"

#define PMU_PREFIX "pmu:"

static const struct {
	const char *name;
	const char *meaning;
} sources[NR_SOURCES] = {
	[MEMNODE_SOURCE_HARDWARE] = {
		"hardware",
		"Samples are accesses that the CPU picked, cache hits included.",
	},
	[MEMNODE_SOURCE_TIMER] = {
		"timer",
		"Samples follow CPU time, not the number of accesses: each is the access at which a timer found a CPU.",
	},
	[MEMNODE_SOURCE_FAULTS] = {
		"faults",
		"Samples are page faults: first touches and NUMA hinting faults, not traffic.",
	},
};

const char *source_name(enum memnode_source source)
{
	return sources[source].name;
}

/* It becomes part of a path in sysfs. */
static bool is_pmu_name(const char *name)
{
	return name[0] && name[0] != '.' && !strchr(name, '/');
}

int sampling_parse_source(struct sampling_request *request, const char *text,
			  struct error *error)
{
	request->named = strcmp(text, "auto") != 0;
	request->source = MEMNODE_SOURCE_HARDWARE;
	request->pmu = NULL;
	if (!request->named)
		return 0;

	if (starts_with(text, PMU_PREFIX) &&
	    is_pmu_name(text + strlen(PMU_PREFIX))) {
		request->pmu = text + strlen(PMU_PREFIX);
		return 0;
	}
	for (; request->source < NR_SOURCES; request->source++) {
		if (!strcmp(text, source_name(request->source)))
			return 0;
	}
	return error_set(
		error,
		"unknown source '%.64s'; the sources are auto, hardware, timer, faults, pmu:NAME",
		text);
}

const char *sampling_meaning(const struct sampling *sampling)
{
	if (sampling->separate_ops)
		return "Samples are loads and stores that the CPU picked, each kind at its own rate, cache hits included.";
	return sources[sampling->source].meaning;
}

const char *sampling_lacks(const struct sampling *sampling, enum aspect aspect)
{
	if (sampling->source == MEMNODE_SOURCE_HARDWARE || aspect == ASPECT_OP)
		return NULL;
	return "only --access=hardware measures this";
}
