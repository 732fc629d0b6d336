// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/collector.h"
#include "cmd/signals.h"
#include "util/alloc.h"

void collected_free(struct collected *interval)
{
	if (!interval)
		return;
	if (interval->report)
		report_free(interval->report);
	snapshot_free(&interval->snapshot);
	copies_free(&interval->copies);
	free(interval);
}

/* Returns false if told to stop. The run's last interval is the caller's. */
static bool wait_for_beat(struct collector *collector)
{
	const struct interval_source *source = &collector->source;
	const struct session *session = collector->session;
	uint64_t beat = session_next_beat(session, session->options->interval ?:
							   NSEC_PER_SEC);

	if (beat >= session->end)
		beat = NO_DEADLINE;
	for (;;) {
		struct pollfd fds[] = {
			{ .fd = collector->stop, .events = POLLIN },
			{ .fd = source->fd, .events = POLLIN },
		};
		uint64_t now = monotonic_now();

		if (now >= beat)
			return true;
		poll(fds, ARRAY_SIZE(fds),
		     (int)MIN((beat - now) / NSEC_PER_MSEC + 1, INT_MAX));
		if (fds[0].revents)
			return false;
		if (fds[1].revents)
			source->update(source->data);
	}
}

struct collected *collector_read(struct collector *collector,
				 struct error *error)
{
	const struct interval_source *source = &collector->source;
	struct collected *interval = xzalloc(1, sizeof(*interval));

	pthread_mutex_lock(&collector->lock);
	collector->reading_since = monotonic_now();
	pthread_mutex_unlock(&collector->lock);

	if (source->next(source->data, &interval->snapshot, error)) {
		collected_free(interval);
		return NULL;
	}
	snapshot_detach(&interval->snapshot, &interval->copies);
	interval->report = report_new(&interval->snapshot,
				      &collector->session->options->query,
				      &collector->session->facts);
	return interval;
}

static void *collect(void *data)
{
	struct collector *collector = data;
	uint64_t count = 0;
	bool done = false;

	while (!done && wait_for_beat(collector)) {
		struct error error = {};
		struct collected *interval = collector_read(collector, &error);
		struct collected *dropped;

		done = !interval ||
		       ++count == collector->session->options->count;
		pthread_mutex_lock(&collector->lock);
		dropped = collector->latest;
		collector->latest = interval;
		collector->reading_since = 0;
		collector->done = done;
		collector->error = error;
		pthread_mutex_unlock(&collector->lock);

		eventfd_write(collector->news, 1);
		collected_free(dropped);
	}
	return NULL;
}

/* Signals are for the thread that waits for keys, but a crash is anyone's. */
static int start_thread(struct collector *collector)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };
	sigset_t blocked, old;
	int code;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		sigdelset(&blocked, crashes[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	code = pthread_create(&collector->thread, NULL, collect, collector);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return code;
}

static void close_events(struct collector *collector)
{
	if (collector->news >= 0)
		close(collector->news);
	if (collector->stop >= 0)
		close(collector->stop);
}

int collector_start(struct collector *collector, struct error *error)
{
	int code;

	pthread_mutex_init(&collector->lock, NULL);
	collector->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	collector->stop = eventfd(0, EFD_CLOEXEC);
	code = collector->news < 0 || collector->stop < 0 ?
		       errno :
		       start_thread(collector);
	if (!code)
		return 0;
	close_events(collector);
	return error_system(error, code, "cannot start a thread");
}

int collector_stop(struct collector *collector, struct error *error)
{
	eventfd_write(collector->stop, 1);
	pthread_join(collector->thread, NULL);
	collector->stopped = true;
	close_events(collector);
	if (collector->error.text[0])
		return error_set(error, "%s", collector->error.text);
	return 0;
}

bool collector_is_done(struct collector *collector)
{
	eventfd_t ignored;
	bool done;

	eventfd_read(collector->news, &ignored);
	pthread_mutex_lock(&collector->lock);
	done = collector->done;
	pthread_mutex_unlock(&collector->lock);
	return done;
}

uint64_t collector_lag(struct collector *collector)
{
	uint64_t since;

	pthread_mutex_lock(&collector->lock);
	since = collector->reading_since;
	pthread_mutex_unlock(&collector->lock);
	return since ? monotonic_now() - since : 0;
}

struct collected *collector_take(struct collector *collector)
{
	struct collected *interval = NULL;

	pthread_mutex_lock(&collector->lock);
	if (!collector->done || collector->stopped) {
		interval = collector->latest;
		collector->latest = NULL;
	}
	pthread_mutex_unlock(&collector->lock);
	return interval;
}
