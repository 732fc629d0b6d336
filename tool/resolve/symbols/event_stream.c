// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/event_stream.h"

#include <errno.h>
#include <linux/netlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "resolve/symbols/event_ring.h"
#include "os/namespaces.h"
#include "util/alloc.h"

#define KERNEL_UEVENT_GROUP 1
/* A CPU runs tasks a little before the kernel announces it. */
#define ANNOUNCEMENT_DELAY_NS (100 * NSEC_PER_MSEC)

struct queued_event {
	struct mapping_event event; /* owns its path */
	size_t arrival;
};

struct event_stream {
	enum followed followed;
	int epoll;
	int uevents;
	struct event_ring *rings; /* by CPU */
	int nr_cpus;
	struct queued_event *queue;
	size_t count;
	uint64_t horizon; /* of the last read */
	uint64_t missed_since;
	uint64_t lost;
};

static int watch(const struct event_stream *stream, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(stream->epoll, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

/* Possible CPUs may be numbered sparsely, and beyond what sysconf() says. */
static struct event_ring *ring_of(struct event_stream *stream, int cpu)
{
	while (cpu >= stream->nr_cpus)
		*array_push(stream->rings,
			    stream->nr_cpus) = (struct event_ring){};
	return &stream->rings[cpu];
}

static int follow_cpu(struct event_stream *stream, int cpu)
{
	struct event_ring *ring = ring_of(stream, cpu);
	int error;

	event_ring_close(ring);
	error = event_ring_open(ring, cpu, stream->followed);
	return error ? error : watch(stream, ring->fd);
}

static int follow_all_cpus(struct event_stream *stream)
{
	int count = sysconf(_SC_NPROCESSORS_CONF);

	for (int cpu = 0; cpu < count; cpu++) {
		int error = follow_cpu(stream, cpu);

		if (error && error != -ENODEV)
			return error;
	}
	return 0;
}

static int follow_hotplug(struct event_stream *stream)
{
	const struct sockaddr_nl address = {
		.nl_family = AF_NETLINK,
		.nl_groups = KERNEL_UEVENT_GROUP,
	};

	stream->uevents = socket(AF_NETLINK,
				 SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				 NETLINK_KOBJECT_UEVENT);
	if (stream->uevents < 0 ||
	    bind(stream->uevents, (const struct sockaddr *)&address,
		 sizeof(address)))
		return -errno;
	return watch(stream, stream->uevents);
}

struct event_stream *event_stream_open(enum followed followed)
{
	struct event_stream *stream = xzalloc(1, sizeof(struct event_stream));
	int error;

	stream->followed = followed;
	stream->uevents = -1;
	stream->horizon = kernel_clock_now();
	stream->epoll = epoll_create1(EPOLL_CLOEXEC);
	error = stream->epoll < 0 ? -errno : follow_hotplug(stream);
	if (!error)
		error = follow_all_cpus(stream);
	if (!error)
		return stream;
	event_stream_close(stream);
	errno = -error;
	return NULL;
}

void event_stream_close(struct event_stream *stream)
{
	for (int cpu = 0; cpu < stream->nr_cpus; cpu++)
		event_ring_close(&stream->rings[cpu]);
	if (stream->uevents >= 0)
		close(stream->uevents);
	if (stream->epoll >= 0)
		close(stream->epoll);
	free(stream->rings);
	free(stream->queue);
	free(stream);
}

int event_stream_fd(const struct event_stream *stream)
{
	return stream->epoll;
}

uint64_t event_stream_lost(const struct event_stream *stream)
{
	return stream->lost;
}

static void enqueue(void *context, const struct mapping_event *event)
{
	struct event_stream *stream = context;
	struct queued_event *entry = array_push(stream->queue, stream->count);

	entry->event = *event;
	entry->event.path = event->path ? xstrcopy(event->path) : NULL;
	entry->arrival = stream->count;
}

static void note_missed(struct event_stream *stream, uint64_t since)
{
	stream->missed_since = MIN(stream->missed_since, since);
}

static void drain_ring(struct event_stream *stream, struct event_ring *ring,
		       uint64_t horizon)
{
	uint64_t lost;

	if (!ring->control)
		return;
	lost = event_ring_drain(ring, horizon, enqueue, stream);
	if (lost)
		note_missed(stream, ring->complete_until);
	stream->lost += lost;
}

/* An event stays dead once its CPU has been offline, so it is opened anew. */
static void renew_cpu(struct event_stream *stream, int cpu)
{
	int error;

	drain_ring(stream, ring_of(stream, cpu), kernel_clock_now());
	note_missed(stream, stream->horizon - ANNOUNCEMENT_DELAY_NS);
	error = follow_cpu(stream, cpu);
	if (error && error != -ENODEV)
		stream->lost++;
}

static void renew_announced_cpus(struct event_stream *stream)
{
	static const char online[] = "online@/devices/system/cpu/cpu";

	for (;;) {
		char text[sizeof(online) + 8] = "";

		if (recv(stream->uevents, text, sizeof(text) - 1, 0) < 0) {
			if (errno != ENOBUFS)
				return;
			/* Announcements were lost, so it may be any of them. */
			for (int cpu = 0; cpu < stream->nr_cpus; cpu++)
				renew_cpu(stream, cpu);
		} else if (!strncmp(text, online, strlen(online))) {
			renew_cpu(stream,
				  (uint16_t)strtol(text + strlen(online), NULL,
						   10));
		}
	}
}

static int compare_events(const void *left, const void *right)
{
	const struct queued_event *a = left, *b = right;

	if (a->event.time != b->event.time)
		return a->event.time < b->event.time ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void deliver(struct event_stream *stream, mapping_event_fn *report,
		    void *context)
{
	if (stream->count)
		qsort(stream->queue, stream->count, sizeof(*stream->queue),
		      compare_events);
	for (size_t i = 0; i < stream->count; i++) {
		report(context, &stream->queue[i].event);
		free((char *)stream->queue[i].event.path);
	}
	stream->count = 0;
}

/*
 * Records later than the start of this call stay in their rings. What led up to
 * an earlier one was written before it, so no event overtakes its cause, in
 * whichever order the rings are read.
 */
uint64_t event_stream_read(struct event_stream *stream,
			   mapping_event_fn *report, void *context)
{
	stream->missed_since = NOTHING_MISSED;
	renew_announced_cpus(stream);
	stream->horizon = kernel_clock_now();
	for (int cpu = 0; cpu < stream->nr_cpus; cpu++)
		drain_ring(stream, &stream->rings[cpu], stream->horizon);
	deliver(stream, report, context);
	return stream->missed_since;
}
