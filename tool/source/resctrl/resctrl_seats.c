// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "source/resctrl/resctrl_seats.h"
#include "util/alloc.h"

struct seat {
	pid_t tid;
	const char *group;
};

static bool is_seat_of(const void *seat, const void *tid)
{
	return ((const struct seat *)seat)->tid == *(const pid_t *)tid;
}

static struct seat *find_seat(const struct seats *seats, pid_t tid)
{
	return hash_find(&seats->by_tid, hash_mix(0, (uint64_t)tid), is_seat_of,
			 &tid);
}

static void set_seat(struct seats *seats, pid_t tid, const char *group)
{
	struct seat *seat = find_seat(seats, tid);

	if (!seat) {
		seat = xzalloc(1, sizeof(*seat));
		hash_add(&seats->by_tid, hash_mix(0, (uint64_t)tid), seat);
	}
	*seat = (struct seat){ tid, group };
}

void seats_read_group(struct seats *seats, const char *group,
		      struct id_set *tasks)
{
	char *name = xstrcopy(group);
	struct id_set listed = {};

	strings_add(&seats->groups, name);
	id_set_read(&listed, group, "tasks");
	for (size_t i = 0; i < listed.count; i++) {
		set_seat(seats, listed.ids[i], name);
		if (tasks)
			id_set_add(tasks, listed.ids[i]);
	}
	id_set_free(&listed);
}

/* A control group also lists the tasks of its monitor groups, so it is first. */
void seats_read_all(struct seats *seats)
{
	struct strings groups = {};
	size_t nr_controls;

	resctrl_control_groups(&groups);
	nr_controls = groups.count;
	for (size_t i = 0; i < nr_controls; i++)
		resctrl_monitor_groups(groups.items[i], &groups);
	for (size_t i = 1; i < groups.count; i++)
		seats_read_group(seats, groups.items[i], NULL);
	strings_free(&groups);
}

const char *seat_of(const struct seats *seats, pid_t tid)
{
	const struct seat *seat = find_seat(seats, tid);

	return seat ? seat->group : RESCTRL_ROOT;
}

void seats_free(struct seats *seats)
{
	hash_free(&seats->by_tid, free);
	strings_free(&seats->groups);
}
