// SPDX-License-Identifier: GPL-2.0
/*
 * crowd THREADS LATER READY GO </dev/memnode_exerciser
 *
 * Starts THREADS threads, creates the file READY, and waits until the FIFO GO
 * is opened for writing. Then it starts LATER more, and as many processes. Each
 * of all these then allocates one page of the batch on its input, and exits.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/batch.h"
#include "lib/util.h"

#define STACK_BYTES 65536

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void *allocate(void *unused)
{
	pthread_rwlock_rdlock(&gate);
	BATCH_ALLOC(STDIN_FILENO, 1);
	return unused;
}

static void start(pthread_t *threads, size_t count)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setguardsize(&attributes, 0);
	for (size_t i = 0; i < count; i++) {
		if (pthread_create(&threads[i], &attributes, allocate, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
	}
}

static void run_process(void)
{
	if (!MUST(fork())) {
		BATCH_ALLOC(STDIN_FILENO, 1);
		_exit(EXIT_SUCCESS);
	}
	MUST(wait(NULL));
}

int main(int argc, char **argv)
{
	size_t first, later;
	pthread_t *threads;

	if (argc != 5)
		errx(EXIT_FAILURE, "usage: crowd THREADS LATER READY GO");
	first = strtoul(argv[1], NULL, 10);
	later = strtoul(argv[2], NULL, 10);
	threads = zalloc((first + later) * sizeof(*threads));

	pthread_rwlock_wrlock(&gate);
	start(threads, first);
	close((int)MUST(creat(argv[3], 0644)));
	close((int)MUST(open(argv[4], O_RDONLY)));
	start(threads + first, later);
	pthread_rwlock_unlock(&gate);

	for (size_t i = 0; i < first + later; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < later; i++)
		run_process();
	free(threads);
	return EXIT_SUCCESS;
}
