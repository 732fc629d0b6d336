// SPDX-License-Identifier: GPL-2.0
/* Turns SIGINT and SIGTERM into a request to stop, which no wait can miss. */
#include <signal.h>
#include <stddef.h>
#include <time.h>

#include "cmd/signals.h"
#include "util/macros.h"

/* timeout(1) and sudo(8) may deliver one request twice. */
#define DUPLICATE_TIME (500 * NSEC_PER_MSEC)

static const int caught[] = { SIGINT, SIGTERM, SIGCHLD, SIGPIPE };
static struct sigaction old_actions[ARRAY_SIZE(caught)];
static sigset_t caught_set, old_mask;

static volatile sig_atomic_t stop_signal, stop_was_typed, woken;

static void on_signal(int number, siginfo_t *info, void *context)
{
	static uint64_t stop_time;

	(void)context;
	woken = true;
	if (number != SIGINT && number != SIGTERM)
		return;

	if (!stop_signal) {
		stop_signal = number;
		stop_was_typed = info->si_code == SI_KERNEL;
		stop_time = monotonic_now();
	} else if (monotonic_now() - stop_time > DUPLICATE_TIME) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

void signals_catch(void)
{
	struct sigaction action = {
		.sa_sigaction = on_signal,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP,
	};

	sigemptyset(&caught_set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&caught_set, caught[i]);
	action.sa_mask = caught_set;

	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaction(caught[i], &action, &old_actions[i]);
	sigprocmask(SIG_UNBLOCK, &caught_set, &old_mask);
}

void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaction(caught[i], &old_actions[i], NULL);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
}

int signals_stop(void)
{
	return stop_signal;
}

bool signals_stop_was_typed(void)
{
	return stop_was_typed;
}

void signals_poll(struct pollfd *fds, nfds_t count, uint64_t deadline)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, &caught_set, &mask);
	if (!woken)
		poll_until(fds, count, deadline, &mask);
	woken = false;
	sigprocmask(SIG_SETMASK, &mask, NULL);
}
