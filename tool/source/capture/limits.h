/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's limits, as in Documentation/reference/capture-format.rst. */
#ifndef MEMNODE_SOURCE_CAPTURE_LIMITS_H
#define MEMNODE_SOURCE_CAPTURE_LIMITS_H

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

#endif
