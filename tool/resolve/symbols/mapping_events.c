// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the mmap, exec, fork and exit records of all CPUs from perf rings, and
 * merges them in order of time. It follows CPU hotplug through uevents.
 */
#include "resolve/symbols/mapping_events.h"

#include <errno.h>
#include <limits.h>
#include <linux/netlink.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "os/namespaces.h"
#include "util/alloc.h"
#include "util/text.h"

/* Holds the records of about 400 programs that start on one CPU. */
#define RING_BYTES (256 * 1024)
#define KERNEL_BUILD_ID_BYTES 20

/* About 50 MiB. Further events stay in their rings, which count the losses. */
#define MAX_QUEUED_EVENTS (256 * 1024)

#define KERNEL_UEVENT_GROUP 1
/* A CPU runs tasks a little before the kernel announces it. */
#define ANNOUNCEMENT_DELAY_NS (100 * NSEC_PER_MSEC)

struct map_record {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[KERNEL_BUILD_ID_BYTES];
		};
	};
	uint32_t protection, flags;
	char path[PATH_MAX];
};

struct task_record {
	uint32_t pid, parent, tid, parent_tid;
};

/* In the ring, a record has a variable size, and ends with its time. */
struct record {
	struct perf_event_header header;
	union {
		uint32_t pid;
		struct map_record map;
		struct task_record task;
	};
};

struct queued_event {
	struct mapping_event event; /* owns its path */
	size_t arrival;
};

struct event_stream {
	enum followed followed;
	int epoll;
	int uevents;

	pthread_mutex_t lock; /* for the rest */
	struct event_ring *rings; /* by CPU */
	int nr_cpus;
	struct queued_event *queue;
	size_t count;
	uint64_t horizon; /* of the last collection */
	uint64_t missed_since;
	_Atomic uint64_t lost;
};

static size_t mapped_bytes(void)
{
	return getpagesize() + RING_BYTES;
}

/* Returns 0 or a negative errno: -ENODEV if @cpu is offline. */
static int event_ring_open(struct event_ring *ring, int cpu,
			   enum followed followed)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.read_format = PERF_FORMAT_LOST,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = followed == FOLLOW_DATA,
		.build_id = followed == FOLLOW_CODE,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		/* Wake at once for code, to open files before they go. */
		.watermark = 1,
		.wakeup_watermark = followed == FOLLOW_CODE ? 1 :
							      RING_BYTES / 8,
	};
	void *memory;
	int fd;

	*ring = (struct event_ring){ .followed = followed,
				     .complete_until = kernel_clock_now() };
	fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, -1,
		     PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;
	memory = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED,
		      fd, 0);
	if (memory == MAP_FAILED) {
		close(fd);
		return -ENOMEM;
	}
	ring->fd = fd;
	ring->control = memory;
	return 0;
}

static void event_ring_close(struct event_ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, mapped_bytes());
	close(ring->fd);
	ring->control = NULL;
}

static void copy_out(const struct perf_event_mmap_page *control,
		     uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)control + control->data_offset;
	size_t start = position % control->data_size;
	size_t before_wrap = MIN(size, control->data_size - start);

	memcpy(to, data + start, before_wrap);
	memcpy((char *)to + before_wrap, data, size - before_wrap);
}

static void decode_map(const struct event_ring *ring,
		       const struct record *record, struct mapping_event *event)
{
	const struct map_record *map = &record->map;
	struct file_identity *identity = &event->identity;

	event->type = MAPPING_EVENT_MAP;
	event->start = map->start;
	event->end = map->start + map->length;
	event->offset = map->offset;
	event->path = map->path;
	/* The kernel also sets the flag for rings that did not ask for ids. */
	if (ring->followed == FOLLOW_CODE &&
	    (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		build_id_set(&identity->build_id, map->build_id,
			     MIN(map->build_id_size, KERNEL_BUILD_ID_BYTES));
	} else {
		identity->device = makedev(map->major, map->minor);
		identity->inode = map->inode;
		identity->generation = map->generation;
	}
}

/* Returns false for a record that changes no mapping, such as a new thread. */
static bool decode(const struct event_ring *ring, const struct record *record,
		   struct mapping_event *event)
{
	event->pid = record->pid;
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		decode_map(ring, record, event);
		return true;
	case PERF_RECORD_COMM:
		event->type = MAPPING_EVENT_EXEC;
		return record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
		event->type = MAPPING_EVENT_FORK;
		event->parent = record->task.parent;
		return record->task.pid == record->task.tid;
	case PERF_RECORD_EXIT:
		event->type = MAPPING_EVENT_EXIT;
		return record->task.pid == record->task.tid;
	default:
		return false;
	}
}

/* PERF_RECORD_LOST is written only with the next event, so read the counter. */
static uint64_t count_new_losses(struct event_ring *ring)
{
	uint64_t before = ring->lost;
	struct {
		uint64_t value, lost;
	} counts;

	if (read(ring->fd, &counts, sizeof(counts)) == sizeof(counts))
		ring->lost = counts.lost;
	return ring->lost - before;
}

uint64_t event_ring_drain(struct event_ring *ring, uint64_t horizon,
			  mapping_event_fn *report, void *context)
{
	struct perf_event_mmap_page *control = ring->control;
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = control->data_tail;
	/* While the head was below this, any record fitted, so none was lost. */
	uint64_t safe_head = tail + control->data_size -
			     2 * sizeof(struct record);
	struct record record;

	while (tail < head) {
		struct mapping_event event = {};

		copy_out(control, tail, &record.header, sizeof(record.header));
		copy_out(control,
			 tail + record.header.size - sizeof(event.time),
			 &event.time, sizeof(event.time));
		if (event.time > horizon)
			break;
		copy_out(control, tail, &record,
			 MIN(record.header.size, sizeof(record)));
		if (decode(ring, &record, &event))
			report(context, &event);
		if (tail <= safe_head)
			ring->complete_until = event.time;
		tail += record.header.size;
	}
	__atomic_store_n(&control->data_tail, tail, __ATOMIC_SEQ_CST);
	/* Reading the counter sends an IPI, so do it only after a near overflow. */
	if (__atomic_load_n(&control->data_head, __ATOMIC_SEQ_CST) <= safe_head)
		return 0;
	return count_new_losses(ring);
}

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
	return error ?: watch(stream, ring->fd);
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
	pthread_mutex_init(&stream->lock, NULL);
	stream->missed_since = NOTHING_MISSED;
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
	if (!stream)
		return;
	for (int cpu = 0; cpu < stream->nr_cpus; cpu++)
		event_ring_close(&stream->rings[cpu]);
	if (stream->uevents >= 0)
		close(stream->uevents);
	if (stream->epoll >= 0)
		close(stream->epoll);
	for (size_t i = 0; i < stream->count; i++)
		free((char *)stream->queue[i].event.path);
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
	entry->event.path = xstrcopy(event->path);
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

/* A perf event does not resume when its CPU comes back online. */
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
		} else if (starts_with(text, online)) {
			renew_cpu(stream,
				  (uint16_t)strtol(text + strlen(online), NULL,
						   10));
		}
	}
}

static int compare_events(const void *left, const void *right)
{
	const struct queued_event *a = left, *b = right;

	return COMPARE(a->event.time, b->event.time) ?:
		       COMPARE(a->arrival, b->arrival);
}

/*
 * Records later than the start of this call stay in their rings. An event's
 * cause, such as the fork before an exec, is always written before it. So it is
 * in the same batch or an earlier one, in whichever order the rings are read.
 */
static void collect(struct event_stream *stream)
{
	renew_announced_cpus(stream);
	stream->horizon = kernel_clock_now();
	for (int cpu = 0; cpu < stream->nr_cpus; cpu++)
		drain_ring(stream, &stream->rings[cpu], stream->horizon);
}

bool event_stream_collect(struct event_stream *stream)
{
	bool has_events;

	pthread_mutex_lock(&stream->lock);
	if (stream->count < MAX_QUEUED_EVENTS)
		collect(stream);
	else
		renew_announced_cpus(stream);
	has_events = stream->count || stream->missed_since != NOTHING_MISSED;
	pthread_mutex_unlock(&stream->lock);
	return has_events;
}

uint64_t event_stream_read(struct event_stream *stream,
			   mapping_event_fn *report, void *context)
{
	struct queued_event *queue;
	uint64_t missed_since;
	size_t count;

	pthread_mutex_lock(&stream->lock);
	collect(stream);
	queue = stream->queue;
	count = stream->count;
	missed_since = stream->missed_since;
	stream->queue = NULL;
	stream->count = 0;
	stream->missed_since = NOTHING_MISSED;
	pthread_mutex_unlock(&stream->lock);

	array_sort(queue, count, compare_events);
	for (size_t i = 0; i < count; i++) {
		report(context, &queue[i].event);
		free((char *)queue[i].event.path);
	}
	free(queue);
	return missed_since;
}
