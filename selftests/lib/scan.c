// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "scan.h"
#include "util.h"

uint64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* An emulator interrupts only at jump targets, so the loop starts with a load. */
static __attribute__((noinline)) void scan(const char *memory, size_t size)
{
	for (const volatile char *next = memory; next < memory + size; next++)
		(void)*next;
}

void scan_for(const char *memory, size_t size, uint64_t time)
{
	for (uint64_t end = cpu_time() + time; cpu_time() < end;)
		scan(memory, size);
}
