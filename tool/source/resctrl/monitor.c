// SPDX-License-Identifier: GPL-2.0
/*
 * A scope gets one monitor group, which its new tasks inherit. It gets more
 * only if it spans control groups, out of which no task is ever moved, or if
 * each thread is to have a row. The whole system needs none: the control
 * groups' counters already cover it.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/resctrl/monitor_groups.h"
#include "os/sysfs.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

/* resctrl announces nothing, so it is polled, for at most 5% of the time. */
#define SCAN_PERIOD (200 * NSEC_PER_MSEC)
#define REST_PER_SCAN 19

/* A pseudo-locked region has neither tasks nor a monitoring id. */
static bool is_pseudo_locked(const char *control)
{
	char *mode = file_read("%s/mode", control);
	bool locked = mode && !strncmp(mode, "pseudo-", strlen("pseudo-"));

	free(mode);
	return locked;
}

/* A control group's counters lose all that a removed part of it had counted. */
static void check_parts(struct monitor *monitor, struct watched *control)
{
	for (size_t i = 0; i < control->parts.count; i++) {
		if (access(control->parts.items[i], F_OK))
			strings_add_once(
				&monitor->window.warnings,
				xstrcopy(
					"A resctrl group was removed and took its counts along, so the bandwidth is too low."));
	}
	strings_free(&control->parts);
	resctrl_monitor_groups(control->directory, &control->parts);
}

static void watch_control_groups(struct monitor *monitor)
{
	struct strings controls = {};

	resctrl_control_groups(&controls);
	for (size_t i = 0; i < controls.count; i++) {
		if (!watched_find(monitor, controls.items[i]) &&
		    !is_pseudo_locked(controls.items[i]))
			watched_add(monitor, controls.items[i]);
	}
	for (size_t i = 0; i < monitor->nr_groups; i++)
		check_parts(monitor, &monitor->groups[i]);
	strings_free(&controls);
	monitor->had_members = true;
}

static void scan(struct monitor *monitor)
{
	uint64_t start = monotonic_now(), end;

	watched_retire_removed(monitor);
	if (monitor_is_scoped(monitor))
		monitor_seat_tasks(monitor);
	else
		watch_control_groups(monitor);
	end = monotonic_now();
	monitor->next_scan = end +
			     MAX(SCAN_PERIOD, REST_PER_SCAN * (end - start));
}

struct monitor *monitor_open(const struct scope *scope, bool by_thread)
{
	struct monitor *monitor = xzalloc(1, sizeof(*monitor));

	monitor->roster = roster_of(scope);
	monitor->by_thread = by_thread;
	error_set(
		&monitor->reasons[OMITTED_OTHER_RUN],
		"another memnodectl is measuring their bandwidth, and a thread can have only one monitoring id; wait for it to end");
	if (resctrl_check(&monitor->failure) ||
	    (monitor_is_scoped(monitor) &&
	     lease_begin(&monitor->lease, &monitor->failure)))
		return monitor;

	cache_map_read(&monitor->caches, SYSFS_ROOT);
	monitor->start = monotonic_now();
	scan(monitor);
	/* A command is about to run its program, and so to change its name. */
	monitor->next_scan = 0;
	return monitor;
}

void monitor_close(struct monitor *monitor)
{
	if (!monitor)
		return;

	lease_end(&monitor->lease);
	for (size_t i = 0; i < monitor->nr_groups; i++)
		watched_free(&monitor->groups[i]);
	for (enum omission i = 0; i < NR_OMISSIONS; i++)
		id_set_free(&monitor->omitted[i]);
	bandwidth_free(&monitor->window);
	cache_map_free(&monitor->caches);
	free(monitor->groups);
	free(monitor);
}

uint64_t monitor_follow(struct monitor *monitor)
{
	if (!monitor || monitor->failure.text[0])
		return UINT64_MAX;
	if (monotonic_now() >= monitor->next_scan)
		scan(monitor);
	return monitor->next_scan;
}

static void warn_of_omission(const struct monitor *monitor,
			     enum omission omission,
			     struct bandwidth *bandwidth)
{
	uint64_t count = bandwidth->missed[omission];
	char *text = xformat("Bandwidth leaves out %" PRIu64 " %s: %s.", count,
			     count == 1 ? "thread" : "threads",
			     monitor->reasons[omission].text);

	if (omission == OMITTED_NO_ID && monitor->by_thread)
		xappend(&text, " ", "Without --by thread, one id is enough.");
	strings_add(&bandwidth->warnings, text);
}

static void add_caveats(const struct monitor *monitor,
			struct bandwidth *bandwidth)
{
	if (!bandwidth->nr_rows)
		bandwidth->unavailable = "no thread was found in the scope";
	for (enum omission i = 0; i < NR_OMISSIONS; i++) {
		bandwidth->missed[i] = monitor->omitted[i].count;
		if (bandwidth->missed[i] && !monitor->had_members)
			bandwidth->unavailable = monitor->reasons[i].text;
		else if (bandwidth->missed[i])
			warn_of_omission(monitor, i, bandwidth);
	}
	if (!bandwidth->unavailable && resctrl_is_reconfigured())
		strings_add(
			&bandwidth->warnings,
			xstrcopy(
				"The bandwidth counters have been set to count other events, so local and remote may not mean that; see mbm_*_bytes_config in " RESCTRL_ROOT
				"/info/L3_MON."));
}

static void open_window(struct monitor *monitor, uint64_t start)
{
	monitor->start = start;
	monitor->window = (struct bandwidth){};
	monitor->had_members = false;
	for (enum omission i = 0; i < NR_OMISSIONS; i++)
		id_set_free(&monitor->omitted[i]);
}

void monitor_next(struct monitor *monitor, struct bandwidth *bandwidth)
{
	uint64_t now;

	if (monitor->failure.text[0]) {
		bandwidth->unavailable = monitor->failure.text;
		return;
	}

	/* However short the window, it must say whom it leaves out. */
	scan(monitor);
	now = monotonic_now();
	for (size_t i = 0; i < monitor->nr_groups; i++)
		watched_read(monitor, &monitor->groups[i]);

	*bandwidth = monitor->window;
	bandwidth->by_thread = monitor->by_thread;
	bandwidth->nanoseconds = now - monitor->start;
	add_caveats(monitor, bandwidth);
	open_window(monitor, now);
}
