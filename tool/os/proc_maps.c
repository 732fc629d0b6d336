// SPDX-License-Identifier: GPL-2.0
#include "os/proc_maps.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

struct maps_reader {
	enum followed followed;
	struct mapping_event event;
	mapping_event_fn *report;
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

/* Takes a number, and the separator behind it. */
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
const char *proc_maps_parse(char *line, struct mapping_event *event)
{
	const size_t width = strlen("rwxp ");
	const char *permissions;
	unsigned int major;

	line[strcspn(line, "\n")] = '\0';
	event->start = take_number(&line, 16);
	event->end = take_number(&line, 16);
	if (strlen(line) < width)
		return NULL;
	permissions = line;
	line += width;
	event->offset = take_number(&line, 16);
	major = take_number(&line, 16);
	event->identity.device = makedev(major, take_number(&line, 16));
	event->identity.inode = take_number(&line, 10);
	line += strspn(line, " ");
	restore_newlines(line);
	event->path = line;
	return permissions;
}

/* Returns whether to try another thread: one that has exited shows nothing. */
static bool read_thread(void *context, pid_t tid)
{
	struct maps_reader *reader = context;
	char path[64], *line = NULL;
	size_t capacity = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", reader->event.pid,
		 tid);
	file = fopen(path, "re");
	if (!file) {
		reader->result = -errno;
		return errno == ENOENT || errno == ESRCH;
	}
	reader->result = 0;
	while (getline(&line, &capacity, file) > 0) {
		const char *permissions = proc_maps_parse(line, &reader->event);

		reader->result++;
		if (permissions &&
		    (reader->followed != FOLLOW_CODE || permissions[2] == 'x'))
			reader->report(reader->context, &reader->event);
	}
	free(line);
	fclose(file);
	return !reader->result;
}

int proc_maps_read(pid_t pid, enum followed followed, uint64_t time,
		   mapping_event_fn *report, void *context)
{
	struct maps_reader reader = {
		.event = { .type = MAPPING_EVENT_MAP,
			   .time = time,
			   .pid = pid,
			   .from_proc = true },
		.followed = followed,
		.report = report,
		.context = context,
	};
	char threads[32];

	snprintf(threads, sizeof(threads), "/proc/%d/task", pid);
	if (read_thread(&reader, pid))
		proc_for_each_id(threads, read_thread, &reader);
	if (!reader.result)
		return -ESRCH;
	return reader.result < 0 ? reader.result : 0;
}
