// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "pmu.h"
#include "util.h"

#define SLOW_LOAD_CYCLES 100

int pmu_open(void)
{
	return (int)MUST(open("/dev/" PMU_DEVICE_NAME, O_RDONLY | O_CLOEXEC));
}

uint32_t pmu_type(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type",
		 name);
	return read_number(path, "");
}

static int64_t ask(unsigned long request, const void *argument)
{
	int device = pmu_open();
	int64_t answer = MUST(ioctl(device, request, argument));

	close(device);
	return answer;
}

int64_t pmu_inject(const struct pmu_sample *sample)
{
	return ask(PMU_INJECT, sample);
}

int64_t pmu_inject_load(const void *address, struct pmu_sample sample)
{
	sample.address = (uintptr_t)address;
	sample.ip = sample.ip ?: SOME_CODE;
	sample.data_src = sample.data_src ?: REMOTE_LOAD_SRC;
	sample.latency = sample.latency ?: SLOW_LOAD_CYCLES;
	return pmu_inject(&sample);
}

int64_t pmu_counters(void)
{
	return ask(PMU_COUNTERS, NULL);
}
