// SPDX-License-Identifier: GPL-2.0
/*
 * inject WORD...: has memnode_pmu.ko deliver samples of this program's own
 * code and memory. Settings hold until they are changed:
 *
 *	cpu=N		run there
 *	home=NODE	go on to a new page, on that node
 *	address=N	or to memory that is there already, also the kernel's
 *	offset=BYTES	in the page
 *	code=N		the instruction: 0 for first_reader, 1 for second_reader
 *	data_src=BITS, latency=CYCLES, period=EVENTS
 *	omit=BITS	the PERF_SAMPLE_ fields to leave unflagged
 *
 * loads=N, stores=N and ibs=N take that many samples, and print a line with
 * the pid, the address and how many of them found a counter.
 */
#include <inttypes.h>
#include <numaif.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/pmu.h"
#include "lib/util.h"

static struct pmu_sample sample = {
	.data_src = REMOTE_LOAD_SRC,
	.latency = 100,
	.period = 1000,
};
static char *page;
static uint64_t offset;

static __attribute__((noinline)) int first_reader(const volatile char *memory)
{
	return memory[0];
}

static __attribute__((noinline)) int second_reader(const volatile char *memory)
{
	return memory[1];
}

static void new_page(int home)
{
	page = map_base_pages(1);
	set_policy(MPOL_BIND, home);
	touch_pages(page, 1);
}

static void take(enum pmu_channel channel, uint64_t count)
{
	if (!page)
		die("give home=NODE before the first samples");
	sample.channel = channel;
	sample.count = count;
	sample.address = (uintptr_t)page + offset;
	printf("%d %#" PRIx64 " %" PRId64 "\n", getpid(),
	       (uint64_t)sample.address, pmu_inject(&sample));
}

static void obey(const char *name, uint64_t value)
{
	if (!strcmp(name, "cpu"))
		run_on_cpu((int)value);
	else if (!strcmp(name, "home"))
		new_page((int)value);
	else if (!strcmp(name, "address"))
		page = (char *)value;
	else if (!strcmp(name, "offset"))
		offset = value;
	else if (!strcmp(name, "code"))
		sample.ip = (uintptr_t)(value ? second_reader : first_reader);
	else if (!strcmp(name, "data_src"))
		sample.data_src = value;
	else if (!strcmp(name, "latency"))
		sample.latency = value;
	else if (!strcmp(name, "period"))
		sample.period = value;
	else if (!strcmp(name, "omit"))
		sample.omit = value;
	else if (!strcmp(name, "loads"))
		take(VIA_PEBS_LOADS, value);
	else if (!strcmp(name, "stores"))
		take(VIA_PEBS_STORES, value);
	else if (!strcmp(name, "ibs"))
		take(VIA_IBS, value);
	else
		die("there is no setting '%s'", name);
}

int main(int argc, char **argv)
{
	obey("code", 0);
	for (int i = 1; i < argc; i++) {
		char *value = argv[i];
		const char *name = strsep(&value, "=");

		if (!value)
			die("'%s' needs a value", name);
		obey(name, strtoull(value, NULL, 0));
	}
	return 0;
}
