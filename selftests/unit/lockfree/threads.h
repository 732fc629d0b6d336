/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKFREE_THREADS_H
#define LOCKFREE_THREADS_H

#include <pthread.h>
#include <stdlib.h>

#define NR_THREADS 4

/* A race ends the test at once; the harness would not see a later status. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}

/* Runs @work in each thread, with that thread's element of @array. */
#define RUN_THREADS(work, array) run_threads(work, array, sizeof((array)[0]))

static inline void run_threads(void *(*work)(void *), void *array, size_t size)
{
	pthread_t threads[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, array + i * size))
			abort();
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

#endif
