// SPDX-License-Identifier: GPL-2.0
/* What a process had mapped at a given time, from records and from /proc. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "resolve/symbols/mapping_events.h"
#include "os/namespaces.h"
#include "symbols/probe.h"
#include "util/alloc.h"

#include "kselftest_harness.h"

/* Beyond any pid_max, so that /proc knows none of them. */
#define SHELL 5000000
#define CHILD (SHELL + 1)
#define CODE 0x400000
#define HISTORY 1000

static struct observer observer;

static void map(pid_t pid, uint64_t time, uint64_t start, const char *path)
{
	const struct mapping_event event = {
		.type = MAPPING_EVENT_MAP,
		.time = time,
		.pid = pid,
		.start = start,
		.end = start + 0x1000,
		.path = path,
	};

	address_spaces_apply(observer.spaces, &event);
}

static void happen(enum mapping_event_type type, pid_t pid, uint64_t time)
{
	const struct mapping_event event = {
		.type = type,
		.time = time,
		.pid = pid,
		.parent = SHELL,
	};

	address_spaces_apply(observer.spaces, &event);
}

static enum mapping_status status_at(pid_t pid, uint64_t time, uint64_t address)
{
	struct found_mapping found;

	return address_spaces_find(observer.spaces, pid, time, address, &found);
}

static bool runs(pid_t pid, uint64_t time, uint64_t address, const char *path)
{
	struct found_mapping found;

	return address_spaces_find(observer.spaces, pid, time, address,
				   &found) == MAPPING_FOUND &&
	       found.binary && !strcmp(binary_path(found.binary), path);
}

static void start_shell(void)
{
	observer_open(&observer, 64, HISTORY);
	map(SHELL, 1, CODE, "/absent/shell");
}

TEST(later_mappings_cover_earlier_ones)
{
	start_shell();
	map(SHELL, 10, CODE + 0x800, "/absent/plugin");
	EXPECT_TRUE(runs(SHELL, 9, CODE + 0x800, "/absent/shell"));
	EXPECT_TRUE(runs(SHELL, 10, CODE + 0x800, "/absent/plugin"));
	EXPECT_TRUE(runs(SHELL, 10, CODE + 0x7ff, "/absent/shell"));
	EXPECT_EQ(MAPPING_UNMAPPED, status_at(SHELL, 10, CODE + 0x1800));
	observer_close(&observer);
}

TEST(fork_inherits_and_exec_resets)
{
	start_shell();
	happen(MAPPING_EVENT_FORK, CHILD, 10);
	map(SHELL, 11, 2 * CODE, "/absent/plugin");
	happen(MAPPING_EVENT_EXEC, CHILD, 20);
	map(CHILD, 22, CODE, "/absent/program");
	EXPECT_EQ(MAPPING_NO_PROCESS, status_at(CHILD, 9, CODE));
	EXPECT_TRUE(runs(CHILD, 15, CODE, "/absent/shell"));
	EXPECT_EQ(MAPPING_UNMAPPED, status_at(CHILD, 15, 2 * CODE));
	EXPECT_EQ(MAPPING_UNMAPPED, status_at(CHILD, 21, CODE));
	EXPECT_TRUE(runs(CHILD, 22, CODE, "/absent/program"));
	observer_close(&observer);
}

static void run_briefly(pid_t pid, uint64_t time, const char *path)
{
	happen(MAPPING_EVENT_FORK, pid, time);
	happen(MAPPING_EVENT_EXEC, pid, time + 1);
	map(pid, time + 2, 2 * CODE, path);
	happen(MAPPING_EVENT_EXIT, pid, time + 5);
}

TEST(reused_pids_stay_apart)
{
	start_shell();
	run_briefly(CHILD, 10, "/absent/first");
	run_briefly(CHILD, 20, "/absent/second");
	EXPECT_TRUE(runs(CHILD, 13, 2 * CODE, "/absent/first"));
	EXPECT_EQ(MAPPING_UNMAPPED, status_at(CHILD, 20, 2 * CODE));
	EXPECT_TRUE(runs(CHILD, 23, 2 * CODE, "/absent/second"));
	observer_close(&observer);
}

TEST(only_those_that_ended_are_forgotten)
{
	const int processes = 10000;
	int remembered = 0;

	start_shell();
	/* The leader has exited, but another thread lives on. */
	run_briefly(getpid(), 2, "/absent/threads");
	for (int i = 1; i <= processes; i++)
		run_briefly(CHILD + i, 10 * i, "/absent/brief");
	for (int i = 1; i <= processes; i++)
		remembered += runs(CHILD + i, 10 * i + 3, 2 * CODE,
				   "/absent/brief");
	EXPECT_TRUE(remembered > HISTORY / 10 && remembered < HISTORY);
	EXPECT_TRUE(runs(CHILD + processes, 10 * processes + 3, 2 * CODE,
			 "/absent/brief"));
	EXPECT_TRUE(runs(SHELL, 2, CODE, "/absent/shell"));
	EXPECT_TRUE(
		runs(getpid(), 10 * processes, 2 * CODE, "/absent/threads"));
	observer_close(&observer);
}

TEST(those_that_ended_before_a_time_are_forgotten)
{
	const int processes = 20000, needed = processes / 2;
	int remembered = 0;

	observer_open(&observer, 64, 1000 * HISTORY);
	map(SHELL, 1, CODE, "/absent/shell");
	/* The leader has exited, but another thread lives on. */
	run_briefly(getpid(), 2, "/absent/threads");
	for (int i = 1; i <= processes; i++)
		run_briefly(CHILD + i, 10 * i, "/absent/brief");

	address_spaces_forget(observer.spaces, 10 * needed + 4);
	for (int i = 1; i <= processes; i++)
		remembered += runs(CHILD + i, 10 * i + 3, 2 * CODE,
				   "/absent/brief");
	EXPECT_EQ(processes - needed + 1, remembered);
	EXPECT_TRUE(runs(CHILD + needed, 10 * needed + 4, 2 * CODE,
			 "/absent/brief"));

	address_spaces_forget(observer.spaces, kernel_clock_now());
	EXPECT_TRUE(runs(CHILD + processes, 10 * processes + 3, 2 * CODE,
			 "/absent/brief"));
	EXPECT_TRUE(runs(SHELL, 2, CODE, "/absent/shell"));
	EXPECT_TRUE(
		runs(getpid(), 10 * processes, 2 * CODE, "/absent/threads"));
	observer_close(&observer);
}

TEST(a_busy_mapper_sheds_what_it_has_unmapped)
{
	const uint64_t own_code = (uintptr_t)status_at;

	start_shell();
	map(getpid(), kernel_clock_now(), CODE / 2, "/absent/closed");
	for (int i = 0; i < 10000; i++)
		map(getpid(), kernel_clock_now(), CODE / 4, "//anon");
	EXPECT_EQ(MAPPING_UNMAPPED,
		  status_at(getpid(), kernel_clock_now(), CODE / 2));
	EXPECT_EQ(MAPPING_FOUND,
		  status_at(getpid(), kernel_clock_now(), own_code));
	observer_close(&observer);
}

TEST(after_a_loss_only_confirmed_answers_stand)
{
	const uint64_t own_code = (uintptr_t)status_at;
	uint64_t loss;

	observer_open(&observer, 64, 1000 * HISTORY);
	map(SHELL, 1, CODE, "/absent/shell");
	address_spaces_scan(observer.spaces, getpid());
	map(getpid(), kernel_clock_now(), CODE / 2, "/absent/closed");
	loss = kernel_clock_now();
	address_spaces_recover(observer.spaces, loss);
	EXPECT_TRUE(runs(SHELL, loss - 1, CODE, "/absent/shell"));
	EXPECT_EQ(MAPPING_LOST, status_at(SHELL, loss, CODE));
	EXPECT_EQ(MAPPING_LOST, status_at(getpid(), loss, CODE / 2));
	EXPECT_EQ(MAPPING_FOUND, status_at(getpid(), loss, own_code));
	observer_close(&observer);
}

static struct {
	struct perf_event_mmap_page control;
	char data[16384];
} memory;

static struct mapping_event last_event;
static size_t nr_events;

static void collect(void *unused, const struct mapping_event *event)
{
	(void)unused;
	last_event = *event;
	nr_events++;
}

static void put(const void *bytes, size_t size)
{
	size_t start = memory.control.data_head % sizeof(memory.data);
	size_t first = MIN(size, sizeof(memory.data) - start);

	memcpy(memory.data + start, bytes, first);
	memcpy(memory.data, (const char *)bytes + first, size - first);
	memory.control.data_head += size;
}

static void put_fork(uint32_t pid, uint32_t tid, uint64_t time)
{
	const uint32_t ids[] = { pid, SHELL, tid, SHELL };
	const struct perf_event_header header = {
		.type = PERF_RECORD_FORK,
		.size = sizeof(header) + sizeof(ids) + 2 * sizeof(time),
	};

	put(&header, sizeof(header));
	put(ids, sizeof(ids));
	put(&time, sizeof(time));
	put(&time, sizeof(time));
}

TEST(ring_wraps_and_stops_at_the_horizon)
{
	struct event_ring ring = { .fd = -1, .control = &memory.control };

	memory.control.data_offset = sizeof(memory.control);
	memory.control.data_size = sizeof(memory.data);
	memory.control.data_head = sizeof(memory.data) - 16;
	memory.control.data_tail = memory.control.data_head;
	put_fork(CHILD, CHILD, 10);
	put_fork(CHILD, CHILD + 1, 11);
	put_fork(CHILD + 2, CHILD + 2, 21);

	event_ring_drain(&ring, 20, collect, NULL);
	EXPECT_TRUE(nr_events == 1 && last_event.type == MAPPING_EVENT_FORK);
	EXPECT_TRUE(last_event.pid == CHILD && last_event.parent == SHELL);
	event_ring_drain(&ring, 30, collect, NULL);
	EXPECT_TRUE(nr_events == 2 && last_event.time == 21);
	EXPECT_TRUE(memory.control.data_tail == memory.control.data_head);
}

TEST_HARNESS_MAIN
