/* SPDX-License-Identifier: GPL-2.0 */
/* Where samples of accesses come from, and what they mean. */
#ifndef MEMNODE_MODEL_SAMPLING_H
#define MEMNODE_MODEL_SAMPLING_H

#include "model/breakdown.h"
#include "model/constants.h"

#define DEFAULT_FREQUENCY 997
#define DEFAULT_LOAD_LATENCY 30

/* What was asked for. All zeros is the best source at its defaults. */
struct sampling_request {
	bool named;
	enum memnode_source source; /* if @named */
	const char *pmu; /* or NULL for the CPU's own */
	uint32_t frequency;
	uint32_t load_latency; /* cycles */
	char *cpus; /* such as "0-3,8"; NULL for the module's choice */
};

/* What was started. Its strings are atoms, or NULL. */
struct sampling {
	enum memnode_source source;
	uint32_t flags; /* enum memnode_source_flag */
	uint32_t frequency; /* on each CPU and event; 0 for faults */
	uint32_t load_latency; /* the least that is sampled; 0 for any */
	bool load_latency_ignored;
	bool separate_ops; /* loads and stores have an event each */
	bool joined; /* samples say who allocated the memory */
	const char *pmu;
	const char *passed_over; /* why no better source was taken */
	const char *nameless; /* why user code or mappings cannot be followed */
};

const char *source_name(enum memnode_source source);

/* Reads SOURCE of --access. @request then points into @text. */
int sampling_parse_source(struct sampling_request *request, const char *text,
			  struct error *error);

/* One sentence on what a sample stands for. */
const char *sampling_meaning(const struct sampling *sampling);

/* Why no sample can have @aspect, or NULL if some may. */
const char *sampling_lacks(const struct sampling *sampling, enum aspect aspect);

#endif
