// SPDX-License-Identifier: GPL-2.0
/*
 * A scope gets one monitor group, which its new tasks inherit. It gets more
 * only if it spans control groups, out of which no task is ever moved, or if
 * each thread is to have a row. The whole system needs none: the control
 * groups' counters already cover it.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "sources/monitor.h"
#include "sources/resctrl_lease.h"
#include "sources/resctrl_meter.h"
#include "sources/resctrl_seats.h"
#include "sources/roster.h"
#include "sources/sysfs.h"
#include "util/alloc.h"
#include "util/file.h"

/* resctrl announces nothing, so it is polled, for at most 5% of the time. */
#define SCAN_PERIOD (200 * NSEC_PER_MSEC)
#define REST_PER_SCAN 19

/* A task that forks just before it is moved leaves a child for another round. */
#define MAX_ROUNDS 8

struct watched {
	char *directory;
	char *control;
	struct thread_name thread; /* blank if the group is shared */
	struct meter meter;
	struct strings parts; /* of a control group: its monitor groups */
};

struct monitor {
	struct roster roster;
	bool by_thread;
	struct error failure; /* why nothing can be measured, ever */
	struct cache_map caches;
	struct lease lease;
	struct watched *groups;
	size_t nr_groups;
	uint64_t next_scan;

	/* Of the window. */
	uint64_t start;
	struct bandwidth window; /* the rows of groups that have been removed */
	bool had_members;
	struct id_set omitted[NR_OMISSIONS];
	struct error reasons[NR_OMISSIONS];
};

/* One pass over the scope. */
struct round {
	struct id_set present; /* in our groups */
	struct id_set wanted;
	struct seats seats;
	bool knows_all_seats;
	int creation_failure; /* an errno value; no use in trying again */
	bool moved_any;
};

static uint64_t clock_now(void)
{
	return clock_nanoseconds(CLOCK_MONOTONIC);
}

static bool is_scoped(const struct monitor *monitor)
{
	return monitor->roster.scope->kind != SCOPE_SYSTEM;
}

static struct watched *find_group(const struct monitor *monitor,
				  const char *directory)
{
	for (size_t i = 0; i < monitor->nr_groups; i++) {
		if (!strcmp(monitor->groups[i].directory, directory))
			return &monitor->groups[i];
	}
	return NULL;
}

static struct watched *add_group(struct monitor *monitor, const char *directory)
{
	struct watched *group = array_push(monitor->groups, monitor->nr_groups);

	group->directory = xstrcopy(directory);
	group->control = resctrl_control_of(directory);
	meter_start(&group->meter, directory, is_scoped(monitor),
		    &monitor->caches);
	return group;
}

static void free_group(struct watched *group)
{
	meter_free(&group->meter);
	strings_free(&group->parts);
	free(group->directory);
	free(group->control);
}

/* A thread may have run another program, or renamed itself. */
static void refresh_name(struct thread_name *thread)
{
	struct task task;

	if (thread->tid && task_read(thread->tid, &task) &&
	    task.name.pid == thread->pid)
		*thread = task.name;
}

static void read_group(struct monitor *monitor, struct watched *group)
{
	refresh_name(&group->thread);
	meter_read(&group->meter, group->directory, &group->thread,
		   &monitor->caches, &monitor->window);
	monitor->window.nr_ids += is_scoped(monitor);
}

/* What it has counted stays in the window. */
static void retire(struct monitor *monitor, struct watched *group)
{
	read_group(monitor, group);
	if (is_scoped(monitor))
		lease_remove_group(&monitor->lease, group->directory);
	free_group(group);
	*group = monitor->groups[--monitor->nr_groups];
}

static void retire_removed(struct monitor *monitor)
{
	for (size_t i = monitor->nr_groups; i--;) {
		if (access(monitor->groups[i].directory, F_OK))
			retire(monitor, &monitor->groups[i]);
	}
}

static void retire_departed(struct monitor *monitor,
			    const struct id_set *wanted)
{
	for (size_t i = monitor->nr_groups; i--;) {
		struct watched *group = &monitor->groups[i];
		pid_t tid = group->thread.tid;

		refresh_name(&group->thread);
		if (tid && !id_set_has(wanted, tid))
			retire(monitor, group);
	}
}

static bool is_for(const struct watched *group, pid_t tid)
{
	return !group->thread.tid || group->thread.tid == tid;
}

static enum omission omission_for(int code)
{
	return code == ENOSPC || code == EBUSY ? OMITTED_NO_ID :
						 OMITTED_REFUSED;
}

static struct watched *create_group(struct monitor *monitor,
				    struct round *round, const char *control,
				    pid_t tid)
{
	struct watched *group = NULL;
	struct task task = {};
	struct error error;
	char *directory;
	int code;

	if (round->creation_failure ||
	    (monitor->by_thread && !task_read(tid, &task)))
		return NULL;

	directory = lease_name_group(&monitor->lease, control);
	code = resctrl_create(directory, &error);
	if (code) {
		round->creation_failure = code;
		monitor->reasons[omission_for(code)] = error;
	} else {
		group = add_group(monitor, directory);
		group->thread = task.name;
	}
	free(directory);
	return group;
}

static struct watched *group_for(struct monitor *monitor, struct round *round,
				 pid_t tid, const char *seat)
{
	char *control = resctrl_control_of(seat);
	struct watched *group = NULL;

	for (size_t i = 0; !group && i < monitor->nr_groups; i++) {
		if (is_for(&monitor->groups[i], tid) &&
		    !strcmp(monitor->groups[i].control, control))
			group = &monitor->groups[i];
	}
	if (!group)
		group = create_group(monitor, round, control, tid);
	free(control);
	return group;
}

/* Returns whether it is now in @group. */
static bool move(struct monitor *monitor, const struct round *round, pid_t tid,
		 const struct watched *group)
{
	struct error *reason = &monitor->reasons[OMITTED_REFUSED];
	int code = 0;

	if (!id_set_has(&round->present, tid))
		code = lease_borrow(&monitor->lease, tid,
				    seat_of(&round->seats, tid));
	if (code) {
		error_system(reason, code,
			     "cannot note in /run where to put a task back");
	} else {
		code = resctrl_move(tid, group->directory);
		if (!code || code == ESRCH)
			return !code;
		resctrl_explain(reason, code, "move a task to a resctrl group");
	}
	id_set_add(&monitor->omitted[OMITTED_REFUSED], tid);
	return false;
}

static void admit(struct monitor *monitor, struct round *round, pid_t tid)
{
	const char *seat = seat_of(&round->seats, tid);
	bool is_present = id_set_has(&round->present, tid);
	const struct watched *group;

	if (!is_present && is_leased(seat)) {
		/* In a group of ours, it has just been born there. */
		if (!find_group(monitor, seat))
			id_set_add(&monitor->omitted[OMITTED_OTHER_RUN], tid);
		return;
	}

	group = group_for(monitor, round, tid, seat);
	if (group && move(monitor, round, tid, group)) {
		round->moved_any = monitor->had_members = true;
		return;
	}
	if (!group && round->creation_failure)
		id_set_add(&monitor->omitted[omission_for(
				   round->creation_failure)],
			   tid);
	/* Else it would count as the thread that made it. */
	if (is_present)
		lease_return(&monitor->lease, tid, seat);
}

static bool is_settled(const struct monitor *monitor, const struct round *round,
		       pid_t tid)
{
	const struct watched *group;

	if (!id_set_has(&round->present, tid))
		return false;
	group = find_group(monitor, seat_of(&round->seats, tid));
	return group && is_for(group, tid);
}

static void admit_arrivals(struct monitor *monitor, struct round *round)
{
	for (size_t i = 0; i < round->wanted.count; i++) {
		pid_t tid = round->wanted.ids[i];

		if (is_settled(monitor, round, tid)) {
			monitor->had_members = true;
			continue;
		}
		if (!round->knows_all_seats)
			seats_read_all(&round->seats);
		round->knows_all_seats = true;
		admit(monitor, round, tid);
	}
}

static void return_departures(const struct monitor *monitor,
			      const struct round *round)
{
	for (size_t i = 0; i < round->present.count; i++) {
		pid_t tid = round->present.ids[i];

		if (!id_set_has(&round->wanted, tid))
			lease_return(&monitor->lease, tid,
				     seat_of(&round->seats, tid));
	}
}

/* Returns whether any task was moved in. */
static bool run_round(struct monitor *monitor)
{
	struct round round = {};

	/* In this order, a task that is born meanwhile is no departure. */
	for (size_t i = 0; i < monitor->nr_groups; i++)
		seats_read_group(&round.seats, monitor->groups[i].directory,
				 &round.present);
	roster_list(&monitor->roster, &round.present, &round.wanted);

	return_departures(monitor, &round);
	admit_arrivals(monitor, &round);
	retire_departed(monitor, &round.wanted);

	id_set_free(&round.present);
	id_set_free(&round.wanted);
	seats_free(&round.seats);
	return round.moved_any;
}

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
		if (!find_group(monitor, controls.items[i]) &&
		    !is_pseudo_locked(controls.items[i]))
			add_group(monitor, controls.items[i]);
	}
	for (size_t i = 0; i < monitor->nr_groups; i++)
		check_parts(monitor, &monitor->groups[i]);
	strings_free(&controls);
	monitor->had_members = true;
}

static void scan(struct monitor *monitor)
{
	uint64_t start = clock_now(), end;

	retire_removed(monitor);
	if (is_scoped(monitor)) {
		for (int i = 0; i < MAX_ROUNDS && run_round(monitor); i++)
			continue;
	} else {
		watch_control_groups(monitor);
	}
	end = clock_now();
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
	    (is_scoped(monitor) &&
	     lease_begin(&monitor->lease, &monitor->failure)))
		return monitor;

	cache_map_read(&monitor->caches, SYSFS_ROOT);
	monitor->start = clock_now();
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
		free_group(&monitor->groups[i]);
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
	if (clock_now() >= monitor->next_scan)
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
	now = clock_now();
	for (size_t i = 0; i < monitor->nr_groups; i++)
		read_group(monitor, &monitor->groups[i]);

	*bandwidth = monitor->window;
	bandwidth->by_thread = monitor->by_thread;
	bandwidth->nanoseconds = now - monitor->start;
	add_caveats(monitor, bandwidth);
	open_window(monitor, now);
}
