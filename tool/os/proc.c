// SPDX-License-Identifier: GPL-2.0
/* Reads processes, their threads and their mappings from /proc. */
#include "os/proc.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"

struct maps_reader {
	pid_t pid;
	proc_mapping_fn *visit;
	void *context;
	int result; /* lines read, or a negative errno */
};

void proc_for_each_id(const char *directory,
		      bool (*visit)(void *context, pid_t id), void *context)
{
	DIR *entries = opendir(directory);
	const struct dirent *entry;

	if (!entries)
		return;
	while ((entry = readdir(entries))) {
		pid_t id = strtol(entry->d_name, NULL, 10);

		if (id > 0 && !visit(context, id))
			break;
	}
	closedir(entries);
}

void proc_for_each_thread(pid_t pid, bool (*visit)(void *context, pid_t tid),
			  void *context)
{
	char *directory = xformat("/proc/%d/task", pid);

	proc_for_each_id(directory, visit, context);
	free(directory);
}

/* Consumes a number and the separator after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	if (**text)
		++*text;
	return number;
}

static void restore_newlines(char *path)
{
	static const char escape[] = "\\012";

	while ((path = strstr(path, escape))) {
		const char *rest = path + strlen(escape);

		*path++ = '\n';
		memmove(path, rest, strlen(rest) + 1);
	}
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
bool proc_maps_parse(char *line, struct proc_mapping *mapping)
{
	const size_t width = strlen("rwxp ");
	unsigned int major;

	line[strcspn(line, "\n")] = '\0';
	mapping->start = take_number(&line, 16);
	mapping->end = take_number(&line, 16);
	if (strlen(line) < width)
		return false;
	mapping->executable = line[2] == 'x';
	line += width;
	mapping->offset = take_number(&line, 16);
	major = take_number(&line, 16);
	mapping->device = makedev(major, take_number(&line, 16));
	mapping->inode = take_number(&line, 10);
	line += strspn(line, " ");
	restore_newlines(line);
	mapping->path = line;
	return true;
}

/* Returns whether to try another thread: one that has exited shows nothing. */
static bool read_thread(void *context, pid_t tid)
{
	struct maps_reader *reader = context;
	char path[64], *line = NULL;
	size_t capacity = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", reader->pid, tid);
	file = fopen(path, "re");
	if (!file) {
		reader->result = -errno;
		return errno == ENOENT || errno == ESRCH;
	}
	reader->result = 0;
	while (getline(&line, &capacity, file) > 0) {
		struct proc_mapping mapping;

		reader->result++;
		if (proc_maps_parse(line, &mapping))
			reader->visit(reader->context, &mapping);
	}
	free(line);
	fclose(file);
	return !reader->result;
}

char *path_before_deletion(const char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path);

	if (length > strlen(mark) &&
	    !strcmp(path + length - strlen(mark), mark))
		length -= strlen(mark);
	return must_exist(strndup(path, length));
}

/* What perf and /proc call memory that has no file of its own. */
static const struct {
	const char *path;
	const char *name;
} fileless_names[] = {
	{ "", ANONYMOUS_NAME },
	{ "//anon", ANONYMOUS_NAME },
	{ "/dev/zero (deleted)", "[shmem]" },
	{ "/anon_hugepage (deleted)", "[hugetlb]" },
};

char *mapping_name(const char *path)
{
	char *name, *segment;

	for (size_t i = 0; i < ARRAY_SIZE(fileless_names); i++) {
		if (!strcmp(path, fileless_names[i].path))
			return xstrcopy(fileless_names[i].name);
	}

	name = path_before_deletion(path);
	if (!strcmp(name, path) || !starts_with(name, SYSV_PREFIX))
		return name;
	segment = xformat("[%s]", name + 1);
	free(name);
	return segment;
}

int proc_maps_read(pid_t pid, proc_mapping_fn *visit, void *context)
{
	struct maps_reader reader = { pid, visit, context, 0 };

	if (read_thread(&reader, pid))
		proc_for_each_thread(pid, read_thread, &reader);
	if (!reader.result)
		return -ESRCH;
	return reader.result < 0 ? reader.result : 0;
}

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum stat_field {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_START = 22,
};

static uint64_t stat_number(const char *state, enum stat_field wanted)
{
	const char *space = state;
	uint64_t number = 0;

	for (unsigned int field = STAT_STATE; space && field < wanted; field++)
		space = strchr(space + 1, ' ');
	if (space++)
		parse_digits(&space, UINT64_MAX, &number);
	return number;
}

/* The name is in parentheses, and may itself contain them. */
static bool parse_stat(const char *stat, struct task *task)
{
	const char *open = strchr(stat, '('), *close = strrchr(stat, ')');
	const char *state;

	if (!open || !close || close[1] != ' ' || !close[2])
		return false;
	snprintf(task->name.comm, sizeof(task->name.comm), "%.*s",
		 (int)(close - open - 1), open + 1);
	state = close + 2;
	task->exited = *state == 'Z' || *state == 'X';
	task->parent = (pid_t)stat_number(state, STAT_PARENT);
	task->start = stat_number(state, STAT_START);
	return true;
}

bool task_read(pid_t tid, struct task *task)
{
	/* /proc/TID/stat would add up all threads of the process. */
	char *stat = file_read("/proc/%d/task/%d/stat", tid, tid);
	char *status = file_read("/proc/%d/status", tid);
	uint64_t pid = 0;
	bool found = stat && status && parse_stat(stat, task) &&
		     file_field(status, "\nTgid:", &pid);

	task->name.tid = tid;
	task->name.pid = (pid_t)pid;
	free(stat);
	free(status);
	return found;
}

uint64_t task_clock(void)
{
	return clock_nanoseconds(CLOCK_BOOTTIME) /
	       (NSEC_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool id_set_has(const struct id_set *set, pid_t id)
{
	return number_set_has(&set->index, (uint64_t)id);
}

bool id_set_add(struct id_set *set, pid_t id)
{
	if (!number_set_add(&set->index, (uint64_t)id))
		return false;
	*array_push(set->ids, set->count) = id;
	return true;
}

void id_set_free(struct id_set *set)
{
	number_set_free(&set->index);
	free(set->ids);
	*set = (struct id_set){};
}

int id_set_read(struct id_set *set, const char *directory, const char *file)
{
	char *list = file_read("%s/%s", directory, file);
	uint64_t id;

	if (!list)
		return errno;
	/* A task of another pid namespace is listed as 0, which means "self". */
	for (const char *next = list; parse_digits(&next, INT_MAX, &id);
	     next += strspn(next, " \n")) {
		if (id)
			id_set_add(set, (pid_t)id);
	}
	free(list);
	return 0;
}

static bool add_thread(void *threads, pid_t tid)
{
	id_set_add(threads, tid);
	return true;
}

void tasks_of_process(struct id_set *threads, pid_t pid)
{
	proc_for_each_thread(pid, add_thread, threads);
}

void tasks_of_families(struct id_set *threads, struct id_set *processes)
{
	for (size_t i = 0; i < processes->count; i++) {
		pid_t pid = processes->ids[i];
		size_t next = threads->count;

		if (id_set_has(threads, pid))
			continue;
		for (tasks_of_process(threads, pid); next < threads->count;
		     next++) {
			char *directory = xformat("/proc/%d/task/%d", pid,
						  threads->ids[next]);

			id_set_read(processes, directory, "children");
			free(directory);
		}
	}
}
