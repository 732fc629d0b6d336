/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMU_PMU_H
#define PMU_PMU_H

#include <linux/perf_event.h>

#include "ioctl.h"

#define MAX_COUNTERS 8

/* A counter's hw.config is its enum pmu_channel. */
struct counters {
	struct perf_event *events[MAX_COUNTERS];
};

DECLARE_PER_CPU(struct counters, pmu_counters);

int counters_register(struct pmu *pmu, const char *name);

int pebs_register(void);
void pebs_unregister(void);
int ibs_register(void);
void ibs_unregister(void);

int nmi_register(void);
void nmi_unregister(void);
/* Takes one sample in an NMI on this CPU. Returns how many counters got it. */
unsigned int nmi_inject(const struct pmu_sample *sample);

#endif
