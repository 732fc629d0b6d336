// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "batch.h"
#include "nodes.h"
#include "util.h"

int exerciser_open(void)
{
	return (int)MUST(open("/dev/" EXERCISER_NAME, O_RDWR | O_CLOEXEC));
}

int batch_open(const struct exerciser_spec *spec)
{
	int batch = exerciser_open();

	MUST(ioctl(batch, EXERCISER_CREATE, spec));
	return batch;
}

void batch_step(int batch, unsigned long request,
		const struct exerciser_step *step)
{
	if (ioctl(batch, request, step))
		die("cannot %s %u items: %m",
		    request == EXERCISER_ALLOC ? "allocate" : "free",
		    step->count);
}

void batch_stop(int batch)
{
	MUST(ioctl(batch, EXERCISER_STOP, 0));
}

void alloc_on(int node, int batch, uint32_t count)
{
	run_on_node(node);
	BATCH_ALLOC(batch, count);
}

void free_on(int node, int batch, uint32_t count)
{
	run_on_node(node);
	BATCH_FREE(batch, count);
}

void churn_pages(uint32_t count)
{
	int batch = BATCH(.source = FROM_PAGES, .capacity = count);

	BATCH_ALLOC(batch, count);
	close(batch);
}

int64_t batch_live(int batch)
{
	return MUST(ioctl(batch, EXERCISER_LIST, NULL));
}

struct exerciser_item *batch_list(int batch)
{
	struct exerciser_item *items =
		zalloc(batch_live(batch) * sizeof(*items));

	MUST(ioctl(batch, EXERCISER_LIST, items));
	return items;
}

int64_t batch_live_on(int batch, int home)
{
	struct exerciser_item *items = batch_list(batch);
	int64_t count = 0;

	for (int64_t i = batch_live(batch); i--;)
		count += items[i].home == (uint64_t)home;
	free(items);
	return count;
}
