// SPDX-License-Identifier: GPL-2.0
/*
 * two_halves serial|parallel: a thread on each of two nodes reads its own half
 * of an array. The main thread has filled all of it, or each thread its half.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/memory.h"
#include "lib/nodes.h"
#include "lib/scan.h"
#include "lib/util.h"

#define HALF_BYTES (8UL << 20)
#define READ_TIME (NSEC_PER_SEC / 2)
/* The start must not weigh in the samples, however slow the machine is. */
#define READ_TO_START 5

struct half {
	char *memory;
	int node;
};

static bool parallel;
static pthread_barrier_t filled;
static uint64_t read_time;

static void *work(void *argument)
{
	const struct half *half = argument;

	run_on_node(half->node);
	if (parallel)
		touch_pages(half->memory, HALF_BYTES / page_bytes());
	if (pthread_barrier_wait(&filled))
		read_time = READ_TIME + READ_TO_START * (uint64_t)clock() *
						(NSEC_PER_SEC / CLOCKS_PER_SEC);
	pthread_barrier_wait(&filled);
	scan_for(half->memory, HALF_BYTES, read_time);
	return NULL;
}

int main(int argc, char **argv)
{
	const size_t pages = 2 * HALF_BYTES / page_bytes();
	char *array = aligned_alloc(HALF_BYTES, 2 * HALF_BYTES);
	struct half far;
	pthread_t thread;

	parallel = argc == 2 && !strcmp(argv[1], "parallel");
	if (!parallel && (argc != 2 || strcmp(argv[1], "serial") != 0))
		die("usage: two_halves serial|parallel");
	if (!array)
		die("no memory");

	nodes_find();
	run_on_node(near_node);
	if (!parallel)
		touch_pages(array, pages);
	far = (struct half){ array + HALF_BYTES, far_node };
	if (pthread_barrier_init(&filled, NULL, 2) ||
	    pthread_create(&thread, NULL, work, &far))
		die("cannot start a thread");
	work(&(struct half){ array, near_node });
	return pthread_join(thread, NULL);
}
