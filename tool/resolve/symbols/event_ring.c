// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/event_ring.h"

#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "os/namespaces.h"

/* About 400 programs can start on one CPU before we have to read. */
#define RING_BYTES (256 * 1024)
#define KERNEL_BUILD_ID_BYTES 20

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

/* In the ring, each is only as long as needed, and ends with its time. */
struct record {
	struct perf_event_header header;
	union {
		uint32_t pid;
		struct map_record map;
		struct task_record task;
	};
};

static size_t mapped_bytes(void)
{
	return getpagesize() + RING_BYTES;
}

int event_ring_open(struct event_ring *ring, int cpu, enum followed followed)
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
		/* For code at once, to open files before they are deleted. */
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

void event_ring_close(struct event_ring *ring)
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
	/* The kernel leaves this flag set for the next ring that it serves. */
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

/* Returns false for what leaves a process's mappings alone, as new threads do. */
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

/* The record of a loss comes only with the next event, which may be never. */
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
	/* Up to here the ring had room for any record. */
	uint64_t roomy = tail + control->data_size - 2 * sizeof(struct record);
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
		if (tail <= roomy)
			ring->complete_until = event.time;
		tail += record.header.size;
	}
	__atomic_store_n(&control->data_tail, tail, __ATOMIC_SEQ_CST);
	/* Reading the count interrupts the ring's CPU, so it needs a reason. */
	if (__atomic_load_n(&control->data_head, __ATOMIC_SEQ_CST) <= roomy)
		return 0;
	return count_new_losses(ring);
}
