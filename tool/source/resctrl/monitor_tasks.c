// SPDX-License-Identifier: GPL-2.0
/* Which task sits in which of a monitor's groups. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/resctrl/monitor_groups.h"
#include "source/resctrl/resctrl_seats.h"

/* A task that forks just before it is moved leaves a child for another round. */
#define MAX_ROUNDS 8

/* One pass over the scope. */
struct round {
	struct id_set present; /* in our groups */
	struct id_set wanted;
	struct seats seats;
	bool knows_all_seats;
	int creation_failure; /* an errno value; no use in trying again */
	bool moved_any;
};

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
		group = watched_add(monitor, directory);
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
		if (!watched_find(monitor, seat))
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
	group = watched_find(monitor, seat_of(&round->seats, tid));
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
	watched_retire_departed(monitor, &round.wanted);

	id_set_free(&round.present);
	id_set_free(&round.wanted);
	seats_free(&round.seats);
	return round.moved_any;
}

void monitor_seat_tasks(struct monitor *monitor)
{
	for (int i = 0; i < MAX_ROUNDS && run_round(monitor); i++)
		continue;
}
