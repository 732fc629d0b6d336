/* SPDX-License-Identifier: GPL-2.0 */
/* Samples that memnode_pmu.ko delivers as if the hardware had taken them. */
#ifndef SELFTESTS_PMU_H
#define SELFTESTS_PMU_H

#include <stdint.h>

#include "selftests/modules/pmu/ioctl.h"

/* As Skylake reports a load from remote DRAM, and a store that hit L1. */
#define REMOTE_LOAD_SRC 0x13a68100042ULL
#define L1_STORE_SRC 0x5080144ULL

/* Any user address will do where a test does not ask for the code. */
#define SOME_CODE 0x400000

/* Takes further fields of struct pmu_sample, which replace the defaults. */
#define INJECT(where, ...) \
	pmu_inject_load(where, (struct pmu_sample){ __VA_ARGS__ })

int pmu_open(void);
/* The number that the perf core gave to a PMU. */
uint32_t pmu_type(const char *name);
/* Returns how many of the samples found a counter. */
int64_t pmu_inject(const struct pmu_sample *sample);
/* The same, for @address, with a slow remote load's values in place of zeros. */
int64_t pmu_inject_load(const void *address, struct pmu_sample sample);
/* How many counters run on the caller's CPU. */
int64_t pmu_counters(void);

#endif
