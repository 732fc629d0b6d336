// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/user.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "resolve/symbols/address_spaces.h"
#include "resolve/symbols/event_stream.h"
#include "os/namespaces.h"
#include "resolve/symbols/locator.h"
#include "os/proc.h"
#include "util/alloc.h"

/* Some 35,000 processes that each ran one small program, in about 25 MiB. */
#define MAX_HISTORY (512 * 1024)
#define MAX_OPEN_FILES 4096
/* Left for the rest of the tool, for searches and for CPUs yet to come. */
#define SPARE_DESCRIPTORS 32
#define MIN_OPEN_FILES 8

struct user_symbols {
	struct event_stream *events;
	struct binary_table *binaries;
	struct address_spaces *spaces;
	struct locator *locator;
};

static bool count_id(void *count, pid_t id __attribute__((unused)))
{
	++*(int64_t *)count;
	return true;
}

static int64_t descriptors_for_files(void)
{
	struct rlimit limit = {};
	int64_t used = 0;

	getrlimit(RLIMIT_NOFILE, &limit);
	proc_for_each_id("/proc/self/fd", count_id, &used);
	/* There was not even one to list them with. */
	if (!used)
		return 0;
	return MIN((int64_t)MIN(limit.rlim_cur, INT32_MAX) - used -
			   SPARE_DESCRIPTORS,
		   MAX_OPEN_FILES);
}

static const char *remedy_for(int error)
{
	switch (error) {
	case EMFILE:
		return "it takes a file descriptor for each CPU and some 50 more, so raise ulimit -n";
	case ENFILE:
		return "raise the sysctl fs.file-max";
	case EACCES:
	case EPERM:
		return "perf_event_open() was refused; run as root, and check kernel.perf_event_paranoid and any seccomp filter";
	case ENOMEM:
		return "the perf rings need locked memory; raise ulimit -l or kernel.perf_event_mlock_kb";
	default:
		return "this needs Linux 6.1 or later with CONFIG_PERF_EVENTS";
	}
}

struct user_symbols *user_symbols_open(char *error, size_t size)
{
	struct user_symbols *symbols;
	struct event_stream *events;
	int64_t descriptors;

	/* perf and /proc would give other pids than the module does. */
	if (!in_initial_namespace(NAMESPACE_PID)) {
		snprintf(
			error, size,
			"cannot name user code from within a pid namespace; run in the host's");
		return NULL;
	}
	events = event_stream_open(FOLLOW_CODE);
	descriptors = events ? descriptors_for_files() : 0;
	if (descriptors < MIN_OPEN_FILES) {
		int cause = events ? EMFILE : errno;

		snprintf(error, size,
			 "cannot follow the mappings of user code: %s; %s",
			 strerror(cause), remedy_for(cause));
		if (events)
			event_stream_close(events);
		return NULL;
	}
	symbols = xzalloc(1, sizeof(struct user_symbols));
	symbols->events = events;
	symbols->binaries = binary_table_new(descriptors);
	symbols->spaces = address_spaces_new(symbols->binaries, MAX_HISTORY);
	symbols->locator = locator_new(symbols->spaces);
	/* After the rings are open, so that no change falls in between. */
	address_spaces_scan_all(symbols->spaces);
	return symbols;
}

void user_symbols_close(struct user_symbols *symbols)
{
	if (!symbols)
		return;
	locator_free(symbols->locator);
	address_spaces_free(symbols->spaces);
	binary_table_free(symbols->binaries);
	event_stream_close(symbols->events);
	free(symbols);
}

void user_symbols_skip_dwarf(struct user_symbols *symbols)
{
	binary_table_skip_dwarf(symbols->binaries);
}

void user_symbols_load_libc(struct user_symbols *symbols)
{
	const struct user_sample own = {
		.pid = getpid(),
		.time = kernel_clock_now(),
		.address = (uintptr_t)getpid,
	};
	struct user_location location;

	locator_resolve(symbols->locator, &own, &location);
}

int user_symbols_fd(const struct user_symbols *symbols)
{
	return event_stream_fd(symbols->events);
}

void user_symbols_update(struct user_symbols *symbols)
{
	address_spaces_follow(symbols->spaces, symbols->events);
}

uint64_t user_symbols_lost(const struct user_symbols *symbols)
{
	return event_stream_lost(symbols->events);
}

void user_symbols_resolve(struct user_symbols *symbols,
			  const struct user_sample *sample,
			  struct user_location *location)
{
	locator_resolve(symbols->locator, sample, location);
}

const struct address_spaces *user_symbols_spaces(
	const struct user_symbols *symbols)
{
	return symbols ? symbols->spaces : NULL;
}
