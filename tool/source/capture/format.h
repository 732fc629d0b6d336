/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of a capture and its limits, as in
 * Documentation/reference/capture-format.rst. No number may change its meaning.
 */
#ifndef MEMNODE_SOURCE_CAPTURE_FORMAT_H
#define MEMNODE_SOURCE_CAPTURE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#include "model/recording.h"
#include "model/schema.h"

#define MAX_CHUNK_BYTES (256U << 20) /* as stored, and as unpacked */
#define MAX_STRING_BYTES 65535U
#define MAX_LIST_ITEMS 1024U

/* In an interval, and distinct ones in a report. */
#define MAX_CAPTURE_ROWS (1U << 22)

/* Kinds of missed events, and allocation paths, in an interval or a report. */
#define MAX_CAPTURE_NOTES 1024U

/* What all names and types may take in memory. */
#define MAX_NAME_BYTES (2ULL << 30)

/* A type with all that it holds by value, counting one element an array. */
#define MAX_TYPE_NESTING 512U
#define MAX_TYPE_PARTS (1U << 20)

/* An interval's placement, with all that its records take from earlier ones. */
#define MAX_PLACEMENT_BYTES (16U << 20)
#define MAX_PLACEMENT_ITEMS (1U << 19)
#define MAX_PLACEMENT_TEXT 8191U

/* Every field's tag is below this. */
#define NR_TAGS 64

enum record_kind {
	RECORD_ROW = 1,
	RECORD_ACCESS = 2,
	RECORD_LEVEL = 3,

	/* Names. Those of each kind are numbered from 1, as they come. */
	RECORD_STRING = 4,
	RECORD_LIST = 5,
	RECORD_ORIGIN = 6,
	RECORD_STACK = 7,
	RECORD_OWNER = 8,
	RECORD_CGROUP = 9,
	RECORD_USER_SITE = 10,
	RECORD_CACHE = 11,
	RECORD_CODE = 12,
	RECORD_REGION = 13,
	RECORD_TYPE = 14,

	RECORD_MEMBER = 15,
	RECORD_RUN = 16,
	RECORD_WINDOW = 17,
	RECORD_NODE = 18,
	RECORD_MISSED = 19,
	RECORD_PATH = 20,
	RECORD_SCOPE = 21,
	RECORD_BANDWIDTH = 22,
	RECORD_METER = 23,
	RECORD_CAVEAT = 24,
	/* A kind of its own, or the first release would count it as moved. */
	RECORD_LOCAL_MOVE = 25,

	/* A placement, and then the items of its arrays. */
	RECORD_PLACEMENT = 26,
	RECORD_NODE_STATE = 27,
	RECORD_PROCESS = 28,
	RECORD_MEMORY = 29,
	RECORD_DEVICE = 30,
	NR_RECORD_KINDS
};

/* In a name that can change: the number of the earlier one that it corrects. */
#define TAG_CORRECTS 1

_Static_assert(RECORD_STRING + NAME_TYPE == RECORD_TYPE,
	       "names have the order of their records");

static inline enum record_kind record_of_name(enum name_kind kind)
{
	return RECORD_STRING + kind;
}

/* Whether the struct of such a record begins with a struct entry. */
static inline bool record_has_entry(enum record_kind kind)
{
	return kind >= RECORD_ORIGIN && kind <= RECORD_CACHE;
}

struct record_format {
	const char *name; /* for messages */
	const struct schema *schema; /* NULL for strings and lists */
};

/* What RECORD_RUN stands for. */
struct run {
	struct recording recording;
	struct run_facts facts;
};

/* What RECORD_METER and RECORD_CAVEAT stand for. */
struct meter {
	struct bandwidth_row row;
	const char *comm;
};

struct caveat {
	const char *text;
};

extern const struct record_format record_formats[NR_RECORD_KINDS];

/* Returns NULL for a tag that this release does not know. */
const struct field_desc *record_field(enum record_kind kind, uint64_t tag);

/*
 * Whole times would take more room than all the rest of a sample. This turns
 * @last into 1 plus the milliseconds until the interval's @end, and @first
 * into those until @last. Unknown times stay 0.
 */
void times_pack(uint64_t *first, uint64_t *last, uint64_t end);

/* Undoes that, to the millisecond. It fails on a time before the clock began. */
bool times_unpack(uint64_t *first, uint64_t *last, uint64_t end);

#endif
