/* SPDX-License-Identifier: GPL-2.0 */
/* Ordinary loops that miss the cache, each in one large array. */
#ifndef BENCH_HOST_TIMER_WORKLOADS_H
#define BENCH_HOST_TIMER_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Well past any last-level cache that one core can use. */
#ifndef ARRAY_BYTES
#define ARRAY_BYTES (1UL << 30)
#endif

/**
 * struct workload - one loop
 * @name: for the report
 * @prepare: fills the ARRAY_BYTES, unless the previous workload's contents do
 * @run: some milliseconds of work; the result keeps it from being optimised out
 * @has_target: its figure decides the verdict
 */
struct workload {
	const char *name;
	void (*prepare)(void *array);
	uint64_t (*run)(const void *array, uint64_t seed);
	bool has_target;
};

/* Ends with a NULL name. */
extern const struct workload workloads[];

#endif
