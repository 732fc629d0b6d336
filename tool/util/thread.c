// SPDX-License-Identifier: GPL-2.0
/* Starts a thread that takes no signals, except for those of a crash. */
#include "util/thread.h"

#include <signal.h>

#include "util/macros.h"

int thread_start(pthread_t *thread, void *(*run)(void *data), void *data)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
	sigset_t blocked, old;
	int code;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		sigdelset(&blocked, crashes[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	code = pthread_create(thread, NULL, run, data);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return code;
}
