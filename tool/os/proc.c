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

int proc_for_each_id(const char *directory,
		     bool (*visit)(void *context, pid_t id), void *context)
{
	DIR *entries = opendir(directory);
	const struct dirent *entry;

	if (!entries)
		return errno;
	while ((entry = readdir(entries))) {
		pid_t id = strtol(entry->d_name, NULL, 10);

		if (id > 0 && !visit(context, id))
			break;
	}
	closedir(entries);
	return 0;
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
	mapping->readable = line[0] == 'r';
	mapping->writable = line[1] == 'w';
	mapping->executable = line[2] == 'x';
	mapping->shared = line[3] == 's';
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
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_MAJOR_FAULTS = 12,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME = 15,
	STAT_THREADS = 20,
	STAT_START = 22,
	STAT_RESIDENT = 24,
	STAT_CPU = 39,
	NR_STAT_FIELDS
};

#define PF_KTHREAD 0x00200000

/* A field that is negative or missing stays 0. */
static void parse_numbers(const char *state, uint64_t fields[NR_STAT_FIELDS])
{
	const char *next = state;

	for (unsigned int field = STAT_PARENT;
	     field < NR_STAT_FIELDS && (next = strchr(next, ' ')); field++) {
		next++;
		parse_digits(&next, UINT64_MAX, &fields[field]);
	}
}

/* The name is in parentheses, and may itself contain them. Frees @stat. */
static bool parse_stat(char *stat, pid_t pid, pid_t tid, struct task *task)
{
	const char *open = stat ? strchr(stat, '(') : NULL;
	const char *close = stat ? strrchr(stat, ')') : NULL;
	const bool valid = open && close && close[1] == ' ' && close[2];
	uint64_t fields[NR_STAT_FIELDS] = {};

	if (valid) {
		parse_numbers(close + 2, fields);
		*task = (struct task){
			.name = { .pid = pid, .tid = tid },
			.parent = (pid_t)fields[STAT_PARENT],
			.start = fields[STAT_START],
			.exited = close[2] == 'Z' || close[2] == 'X',
			.running = close[2] == 'R',
			.in_kernel = fields[STAT_FLAGS] & PF_KTHREAD,
			.nr_threads = (uint32_t)fields[STAT_THREADS],
			.last_cpu = fields[STAT_CPU],
			.resident = fields[STAT_RESIDENT] *
				    (uint64_t)getpagesize(),
			.cpu_time = (fields[STAT_USER_TIME] +
				     fields[STAT_SYSTEM_TIME]) *
				    task_tick(),
			.system_time = fields[STAT_SYSTEM_TIME] * task_tick(),
			.minor_faults = fields[STAT_MINOR_FAULTS],
			.major_faults = fields[STAT_MAJOR_FAULTS],
		};
		snprintf(task->name.comm, sizeof(task->name.comm), "%.*s",
			 (int)(close - open - 1), open + 1);
	}
	free(stat);
	return valid;
}

bool task_read_thread(pid_t pid, pid_t tid, struct task *task)
{
	return parse_stat(file_read("/proc/%d/task/%d/stat", pid, tid), pid,
			  tid, task);
}

bool task_read_process(pid_t pid, struct task *task)
{
	return parse_stat(file_read("/proc/%d/stat", pid), pid, 0, task);
}

bool task_read(pid_t tid, struct task *task)
{
	char *status = file_read("/proc/%d/status", tid);
	uint64_t pid;
	bool found = status && file_field(status, "\nTgid:", &pid) &&
		     task_read_thread((pid_t)pid, tid, task);

	free(status);
	return found;
}

uint64_t task_tick(void)
{
	return NSEC_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t task_clock(void)
{
	return clock_nanoseconds(CLOCK_BOOTTIME) / task_tick();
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
