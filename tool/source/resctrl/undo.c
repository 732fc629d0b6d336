// SPDX-License-Identifier: GPL-2.0
/*
 * Undoes a run's changes to resctrl, even if the run is killed: a group that is
 * left behind holds a scarce monitoring id. A group's name says which process
 * made it, and a journal in /run says where its tasks came from. A helper process
 * cleans up after a run that dies; if both die, the next run does.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/resctrl/undo.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"

#define PREFIX "memnode-"
#define JOURNALS "/run/memnode"

/* A pid may be reused while the chain of parents is being read. */
#define MAX_ANCESTORS 1024

/* The kernel allows no newline in a group's name. */
static int write_move(const struct undo *undo, const struct membership *move)
{
	char *path = xformat(JOURNALS "/%s", undo->name);
	int fd, code = 0;

	mkdir(JOURNALS, 0755);
	fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (fd < 0 || dprintf(fd, "%d %" PRIu64 " %s\n", move->tid, move->time,
			      move->group) < 0)
		code = errno;
	if (fd >= 0)
		close(fd);
	free(path);
	return code;
}

static void read_journal(struct undo *undo)
{
	char *journal = file_read(JOURNALS "/%s", undo->name);
	char *rest = journal;

	while (rest) {
		const char *next = strsep(&rest, "\n");
		uint64_t tid, time;

		if (parse_digits(&next, INT_MAX, &tid) && *next++ == ' ' &&
		    parse_digits(&next, UINT64_MAX, &time) && *next++ == ' ')
			group_map_set(&undo->moved, (pid_t)tid, next)->time =
				time;
	}
	free(journal);
}

int undo_note_move(struct undo *undo, pid_t tid, const char *old_group)
{
	char *control = resctrl_control_of(old_group);
	bool is_monitored = strcmp(control, old_group) != 0;
	struct membership *move;

	free(control);
	/* Removing a group is enough to send its tasks to their control group. */
	if (!is_monitored && !group_map_find(&undo->moved, tid))
		return 0;
	move = group_map_set(&undo->moved, tid, old_group);
	move->time = task_clock();
	return write_move(undo, move);
}

/*
 * Returns the group that @tid would be in without this run: the one that it
 * was taken from, or that an ancestor was taken from before the fork. A task that
 * started after a move has only reused the id.
 */
static const char *find_old_group(const struct undo *undo, pid_t tid)
{
	uint64_t birth = UINT64_MAX;
	struct task task;

	for (int i = 0; i < MAX_ANCESTORS && task_read(tid, &task); i++) {
		const struct membership *move = group_map_find(&undo->moved,
							       tid);

		if (move && task.start <= move->time)
			return birth >= move->time ? move->group : NULL;
		birth = task.start;
		tid = task.name.pid == tid ? task.parent : task.name.pid;
	}
	return NULL;
}

/* Never to another control group, which would change what the task may use. */
static bool move_back(const struct undo *undo, pid_t tid, const char *control)
{
	const char *old_group = undo->moved.by_tid.count ?
					find_old_group(undo, tid) :
					NULL;
	char *its_control = old_group ? resctrl_control_of(old_group) : NULL;
	bool moved = old_group && !strcmp(its_control, control) &&
		     !resctrl_move(tid, old_group);

	free(its_control);
	return moved;
}

void undo_move(const struct undo *undo, pid_t tid, const char *group)
{
	char *control = resctrl_control_of(group);

	if (!move_back(undo, tid, control))
		resctrl_move(tid, control);
	free(control);
}

void undo_remove_group(const struct undo *undo, const char *group)
{
	char *control = resctrl_control_of(group);
	bool moved = undo->moved.by_tid.count;

	/* A task may fork just before it is moved. */
	while (moved) {
		struct id_set tasks = {};

		moved = false;
		id_set_read(&tasks, group, "tasks");
		for (size_t i = 0; i < tasks.count; i++)
			moved |= move_back(undo, tasks.ids[i], control);
		id_set_free(&tasks);
	}
	rmdir(group);
	free(control);
}

/* Returns the length of a run's name at the start of @name, or 0. */
static int parse_name(const char *name, pid_t *pid, uint64_t *start)
{
	const char *next = name;
	uint64_t id;

	if (!starts_with(name, PREFIX))
		return 0;
	next += strlen(PREFIX);
	if (!parse_digits(&next, INT_MAX, &id) || *next++ != '-' ||
	    !parse_digits(&next, UINT64_MAX, start))
		return 0;
	*pid = (pid_t)id;
	return (int)(next - name);
}

/* Returns a new string, or NULL for a group that no run made. */
static char *run_of_group(const char *group)
{
	const char *name = strrchr(group, '/') + 1;
	uint64_t start, number;
	pid_t pid;
	int length = parse_name(name, &pid, &start);

	if (!strstr(group, "/mon_groups/") || !length || name[length] != '-' ||
	    !parse_number(name + length + 1, UINT64_MAX, &number))
		return NULL;
	return xformat("%.*s", length, name);
}

bool group_is_of_a_run(const char *group)
{
	char *name = run_of_group(group);
	bool found = name;

	free(name);
	return found;
}

/* Needs only the name of @undo, and reads the rest from the journal. */
static void undo_all(struct undo *undo)
{
	char *journal = xformat(JOURNALS "/%s", undo->name);
	struct strings groups = {};

	read_journal(undo);
	resctrl_all_groups(&groups);
	for (size_t i = 0; i < groups.count; i++) {
		char *name = run_of_group(groups.items[i]);

		if (name && !strcmp(name, undo->name))
			undo_remove_group(undo, groups.items[i]);
		free(name);
	}
	unlink(journal);
	group_map_free(&undo->moved);
	strings_free(&groups);
	free(journal);
}

static bool has_died(const char *name)
{
	struct task task;
	uint64_t start;
	pid_t pid;

	return parse_name(name, &pid, &start) &&
	       (!task_read(pid, &task) || task.exited || task.start != start);
}

static void undo_dead_runs(void)
{
	struct strings groups = {}, names = {};

	resctrl_all_groups(&groups);
	for (size_t i = 0; i < groups.count; i++)
		strings_add_once(&names, run_of_group(groups.items[i]));
	for (size_t i = 0; i < names.count; i++) {
		if (has_died(names.items[i]))
			undo_all(&(struct undo){ .name = names.items[i] });
	}
	strings_free(&names);
	strings_free(&groups);
}

/* It must keep neither the module's hold nor the output open. */
static _Noreturn void run_cleaner(struct undo *undo, int pipe_fd)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "memnode-guard");
	dup2(pipe_fd, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);

	if (read(STDIN_FILENO, &byte, 1) == 0)
		undo_all(undo);
	_exit(EXIT_SUCCESS);
}

static int start_cleaner(struct undo *undo, struct error *error)
{
	int ends[2], code;

	if (pipe2(ends, O_CLOEXEC))
		return error_system(error, errno, "cannot make a pipe");
	undo->cleaner = fork();
	code = errno;
	if (!undo->cleaner)
		run_cleaner(undo, ends[0]);

	close(ends[0]);
	undo->pipe_fd = ends[1];
	if (undo->cleaner > 0)
		return 0;
	close(ends[1]);
	return error_system(error, code, "cannot start a process to clean up");
}

int undo_begin(struct undo *undo, struct error *error)
{
	struct task self;

	if (!task_read(getpid(), &self))
		return error_set(error, "/proc is not mounted; mount it");
	undo_dead_runs();
	undo->name = xformat(PREFIX "%d-%" PRIu64, self.name.pid, self.start);
	return start_cleaner(undo, error);
}

void undo_end(struct undo *undo)
{
	if (undo->cleaner > 0) {
		undo_all(undo);
		kill(undo->cleaner, SIGKILL);
		waitpid(undo->cleaner, NULL, 0);
		close(undo->pipe_fd);
	}
	free(undo->name);
}

char *undo_name_group(struct undo *undo, const char *control)
{
	return xformat("%s/mon_groups/%s-%" PRIu64, control, undo->name,
		       undo->nr_groups++);
}
