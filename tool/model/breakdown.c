// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/breakdown.h"
#include "model/data_source.h"
#include "util/strings.h"

/* clang-format off */
static const struct {
	const char *name;
	uint32_t needs;
	const char *classes[NO_CLASS];
} terms[NR_ASPECTS] = {
	[ASPECT_OP] = { "op", MEMNODE_KEY_OP, {
		[OP_LOAD] = "Load",
		[OP_STORE] = "Store",
		[OP_LOAD_STORE] = "Ld+St",
		[OP_PREFETCH] = "Pfetch",
		[OP_EXECUTE] = "Exec",
		[OP_OTHER] = "Other",
	} },
	[ASPECT_LEVEL] = { "level", MEMNODE_KEY_DATA_SRC, {
		[LEVEL_L1] = "L1",
		[LEVEL_L1_BUFFER] = "L1-buf",
		[LEVEL_L2] = "L2",
		[LEVEL_L2_BUFFER] = "L2-buf",
		[LEVEL_L3] = "L3",
		[LEVEL_L4] = "L4",
		[LEVEL_PEER] = "Peer",
		[LEVEL_REMOTE] = "Remote",
		[LEVEL_MEMORY] = "Memory",
		[LEVEL_L1_MISS] = "L1-Miss",
		[LEVEL_L3_MISS] = "L3-Miss",
		[LEVEL_OTHER] = "Other",
	} },
	[ASPECT_MEMORY] = { "memory", MEMNODE_KEY_DATA_SRC, {
		[MEDIUM_LOCAL] = "local",
		[MEDIUM_REMOTE] = "remote",
		[MEDIUM_CXL] = "CXL",
		[MEDIUM_PMEM] = "PMEM",
		[MEDIUM_SIDE_CACHE] = "MSC",
		[MEDIUM_IO] = "IO",
		[MEDIUM_UNCACHED] = "Uncach",
		[MEDIUM_OTHER] = "Other",
	} },
	[ASPECT_SNOOP] = { "snoop", MEMNODE_KEY_DATA_SRC, {
		[SNOOP_HIT] = "Hit",
		[SNOOP_HIT_MODIFIED] = "HitM",
		[SNOOP_MISS] = "Miss",
		[SNOOP_OTHER] = "Other",
	} },
	[ASPECT_DTLB] = { "dtlb", MEMNODE_KEY_DATA_SRC, {
		[DTLB_L1_HIT] = "L1-Hit",
		[DTLB_L2_HIT] = "L2-Hit",
		[DTLB_ANY_HIT] = "L?-Hit",
		[DTLB_MISS] = "Miss",
		[DTLB_OTHER] = "Other",
	} },
	[ASPECT_LATENCY] = { "latency", MEMNODE_KEY_LATENCY, {} },
};
/* clang-format on */

const char *aspect_name(enum aspect aspect)
{
	return terms[aspect].name;
}

uint32_t aspects_need(uint32_t aspects)
{
	uint32_t needs = 0;

	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		if (aspects & BIT(i))
			needs |= terms[i].needs;
	}
	return needs;
}

static int add_aspect(uint32_t *aspects, const char *name, struct error *error)
{
	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		if (!strcasecmp(terms[i].name, name)) {
			*aspects |= BIT(i);
			return 0;
		}
	}
	return error_set(
		error,
		"unknown column '%.64s'; the columns are op, level, memory, snoop, dtlb, latency",
		name);
}

int aspects_parse(uint32_t *aspects, const char *names, struct error *error)
{
	struct strings parts = {};
	int ret = 0;

	strings_split(&parts, names);
	for (size_t i = 0; !ret && i < parts.count; i++)
		ret = add_aspect(aspects, parts.items[i], error);
	strings_free(&parts);
	return ret;
}

const char *class_name(enum aspect aspect, unsigned int bucket)
{
	return bucket == NO_CLASS ? "N/A" : terms[aspect].classes[bucket];
}

static unsigned int op_class(const struct access *access)
{
	switch (access->op & (MEMNODE_OP_LOAD | MEMNODE_OP_STORE)) {
	case MEMNODE_OP_LOAD:
		return OP_LOAD;
	case MEMNODE_OP_STORE:
		return OP_STORE;
	case MEMNODE_OP_LOAD | MEMNODE_OP_STORE:
		return OP_LOAD_STORE;
	default:
		return access->data_src.type ?
			       data_source_op(access->data_src.number) :
			       NO_CLASS;
	}
}

static unsigned int latency_class(const struct row *row)
{
	int order = access_latency_order(row->access);

	if (order == NO_LATENCY)
		return NO_CLASS;
	return order < NO_CLASS ? (unsigned int)order : NO_CLASS - 1;
}

unsigned int access_class(const struct row *row, enum aspect aspect)
{
	uint64_t word = row->access->data_src.number;

	if (aspect == ASPECT_OP)
		return op_class(row->access);
	if (aspect == ASPECT_LATENCY)
		return latency_class(row);
	if (!row->access->data_src.type)
		return NO_CLASS;

	switch (aspect) {
	case ASPECT_LEVEL:
		return data_source_level(word);
	case ASPECT_MEMORY:
		return data_source_medium(word);
	case ASPECT_SNOOP:
		return data_source_snoop(word);
	default:
		return data_source_dtlb(word);
	}
}

void breakdown_add(struct breakdown *breakdown, const struct row *row,
		   bool op_by_period)
{
	for (enum aspect i = 0; i < NR_ASPECTS; i++) {
		bool weighted = i == ASPECT_OP && op_by_period &&
				row->access->period;

		breakdown->weights[i][access_class(row, i)] +=
			weighted ? row->access->period : row->amount.count;
	}
	breakdown->latency += row->access->latency;
}

uint64_t breakdown_known(const struct breakdown *breakdown, enum aspect aspect)
{
	uint64_t known = 0;

	for (unsigned int bucket = 0; bucket < NO_CLASS; bucket++)
		known += breakdown->weights[aspect][bucket];
	return known;
}

uint64_t breakdown_total(const struct breakdown *breakdown, enum aspect aspect)
{
	return breakdown_known(breakdown, aspect) +
	       breakdown->weights[aspect][NO_CLASS];
}
