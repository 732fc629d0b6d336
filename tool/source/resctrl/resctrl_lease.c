// SPDX-License-Identifier: GPL-2.0
/*
 * Groups outlive their makers, and each holds a scarce id. So a group's name
 * says which process made it, and a journal says where its tasks came from. A
 * guardian process cleans up after a run that dies; if both die, the next run
 * does.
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

#include "source/resctrl/resctrl_lease.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

#define PREFIX "memnode-"
#define JOURNALS "/run/memnode"

/* A pid may be reused while the chain of parents is being read. */
#define MAX_ANCESTORS 1024

struct loan {
	pid_t tid;
	uint64_t time; /* by task_clock() */
	char *home;
};

static bool is_loan_of(const void *loan, const void *tid)
{
	return ((const struct loan *)loan)->tid == *(const pid_t *)tid;
}

static struct loan *find_loan(const struct lease *lease, pid_t tid)
{
	return hash_find(&lease->loans, hash_mix(0, (uint64_t)tid), is_loan_of,
			 &tid);
}

static void set_loan(struct lease *lease, pid_t tid, uint64_t time,
		     const char *home)
{
	struct loan *loan = find_loan(lease, tid);

	if (!loan) {
		loan = xzalloc(1, sizeof(*loan));
		hash_add(&lease->loans, hash_mix(0, (uint64_t)tid), loan);
	}
	free(loan->home);
	*loan = (struct loan){ tid, time, xstrcopy(home) };
}

static void free_loan(void *loan)
{
	free(((struct loan *)loan)->home);
	free(loan);
}

/* The kernel allows no newline in a group's name. */
static int write_loan(const struct lease *lease, const struct loan *loan)
{
	char *path = xformat(JOURNALS "/%s", lease->name);
	int fd, code = 0;

	mkdir(JOURNALS, 0755);
	fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (fd < 0 || dprintf(fd, "%d %" PRIu64 " %s\n", loan->tid, loan->time,
			      loan->home) < 0)
		code = errno;
	if (fd >= 0)
		close(fd);
	free(path);
	return code;
}

static void read_journal(struct lease *lease)
{
	char *journal = file_read(JOURNALS "/%s", lease->name);
	char *rest = journal;

	while (rest) {
		const char *next = strsep(&rest, "\n");
		uint64_t tid, time;

		if (parse_digits(&next, INT_MAX, &tid) && *next++ == ' ' &&
		    parse_digits(&next, UINT64_MAX, &time) && *next++ == ' ')
			set_loan(lease, (pid_t)tid, time, next);
	}
	free(journal);
}

int lease_borrow(struct lease *lease, pid_t tid, const char *home)
{
	char *control = resctrl_control_of(home);
	bool is_monitored = strcmp(control, home) != 0;

	free(control);
	/* Removing a group is enough to send its tasks to their control group. */
	if (!is_monitored && !find_loan(lease, tid))
		return 0;
	set_loan(lease, tid, task_clock(), home);
	return write_loan(lease, find_loan(lease, tid));
}

/*
 * A task that was born to a borrowed one would have inherited its home. The
 * times tell that from an older child, and a loan from a reused id's.
 */
static const char *find_home(const struct lease *lease, pid_t tid)
{
	uint64_t birth = UINT64_MAX;
	struct task task;

	for (int i = 0; i < MAX_ANCESTORS && task_read(tid, &task); i++) {
		const struct loan *loan = find_loan(lease, tid);

		if (loan && task.start <= loan->time)
			return birth >= loan->time ? loan->home : NULL;
		birth = task.start;
		tid = task.name.pid == tid ? task.parent : task.name.pid;
	}
	return NULL;
}

/* A home in another control group would change what the task may use. */
static bool send_home(const struct lease *lease, pid_t tid, const char *control)
{
	const char *home = lease->loans.count ? find_home(lease, tid) : NULL;
	char *its_control = home ? resctrl_control_of(home) : NULL;
	bool sent = home && !strcmp(its_control, control) &&
		    !resctrl_move(tid, home);

	free(its_control);
	return sent;
}

void lease_return(const struct lease *lease, pid_t tid, const char *group)
{
	char *control = resctrl_control_of(group);

	if (!send_home(lease, tid, control))
		resctrl_move(tid, control);
	free(control);
}

void lease_remove_group(const struct lease *lease, const char *group)
{
	char *control = resctrl_control_of(group);
	bool sent = lease->loans.count;

	/* A task may fork just before it is sent. */
	while (sent) {
		struct id_set tasks = {};

		sent = false;
		id_set_read(&tasks, group, "tasks");
		for (size_t i = 0; i < tasks.count; i++)
			sent |= send_home(lease, tasks.ids[i], control);
		id_set_free(&tasks);
	}
	rmdir(group);
	free(control);
}

/* Returns the length of the lease's name at the start of @name, or 0. */
static int parse_name(const char *name, pid_t *pid, uint64_t *start)
{
	const char *next = name;
	uint64_t id;

	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return 0;
	next += strlen(PREFIX);
	if (!parse_digits(&next, INT_MAX, &id) || *next++ != '-' ||
	    !parse_digits(&next, UINT64_MAX, start))
		return 0;
	*pid = (pid_t)id;
	return (int)(next - name);
}

/* Returns a new string, or NULL for a group that is of no lease. */
static char *lease_of(const char *group)
{
	const char *name = strrchr(group, '/') + 1;
	uint64_t start, number;
	pid_t pid;
	int length = parse_name(name, &pid, &start);

	if (!length || name[length] != '-' ||
	    !parse_number(name + length + 1, UINT64_MAX, &number))
		return NULL;
	return xformat("%.*s", length, name);
}

bool is_leased(const char *group)
{
	char *name = lease_of(group);
	bool found = name;

	free(name);
	return found;
}

static void list_groups(struct strings *groups)
{
	struct strings controls = {};

	resctrl_control_groups(&controls);
	for (size_t i = 0; i < controls.count; i++)
		resctrl_monitor_groups(controls.items[i], groups);
	strings_free(&controls);
}

/* It needs no more of @lease than its name. */
static void give_back(struct lease *lease)
{
	char *journal = xformat(JOURNALS "/%s", lease->name);
	struct strings groups = {};

	read_journal(lease);
	list_groups(&groups);
	for (size_t i = 0; i < groups.count; i++) {
		char *name = lease_of(groups.items[i]);

		if (name && !strcmp(name, lease->name))
			lease_remove_group(lease, groups.items[i]);
		free(name);
	}
	unlink(journal);
	hash_free(&lease->loans, free_loan);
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

static void end_dead_leases(void)
{
	struct strings groups = {}, names = {};

	list_groups(&groups);
	for (size_t i = 0; i < groups.count; i++)
		strings_add_once(&names, lease_of(groups.items[i]));
	for (size_t i = 0; i < names.count; i++) {
		if (has_died(names.items[i]))
			give_back(&(struct lease){ .name = names.items[i] });
	}
	strings_free(&names);
	strings_free(&groups);
}

/* It must keep neither the module's hold nor the output open. */
static _Noreturn void guard(struct lease *lease, int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "memnode-guard");
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);

	if (read(STDIN_FILENO, &byte, 1) == 0)
		give_back(lease);
	_exit(EXIT_SUCCESS);
}

static int start_guardian(struct lease *lease, struct error *error)
{
	int ends[2], code;

	if (pipe2(ends, O_CLOEXEC))
		return error_system(error, errno, "cannot make a pipe");
	lease->guardian = fork();
	code = errno;
	if (!lease->guardian)
		guard(lease, ends[0]);

	close(ends[0]);
	lease->lifeline = ends[1];
	if (lease->guardian > 0)
		return 0;
	close(ends[1]);
	return error_system(error, code, "cannot start a process to clean up");
}

int lease_begin(struct lease *lease, struct error *error)
{
	struct task self;

	if (!task_read(getpid(), &self))
		return error_set(error, "/proc is not mounted; mount it");
	end_dead_leases();
	lease->name = xformat(PREFIX "%d-%" PRIu64, self.name.pid, self.start);
	return start_guardian(lease, error);
}

void lease_end(struct lease *lease)
{
	if (lease->guardian > 0) {
		give_back(lease);
		kill(lease->guardian, SIGKILL);
		waitpid(lease->guardian, NULL, 0);
		close(lease->lifeline);
	}
	free(lease->name);
}

char *lease_name_group(struct lease *lease, const char *control)
{
	return xformat("%s/mon_groups/%s-%" PRIu64, control, lease->name,
		       lease->nr_groups++);
}
