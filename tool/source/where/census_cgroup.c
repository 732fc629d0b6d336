// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "source/where/census.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

/* Returns 0 if the thread has exited. */
static pid_t process_of(pid_t tid)
{
	char *status = file_read("/proc/%d/status", tid);
	uint64_t pid = 0;

	if (status)
		file_field(status, "\nTgid:", &pid);
	free(status);
	return (pid_t)pid;
}

static int count_tasks(struct census *census, char *list, struct error *error)
{
	uint64_t id;

	while (list && parse_number(strsep(&list, "\n"), INT_MAX, &id)) {
		pid_t pid = process_of((pid_t)id);

		if (!id)
			return error_set(
				error,
				"the cgroup has processes outside this pid namespace; run memnodectl in the host's");
		if (pid && census_process(census, pid, error))
			return -1;
	}
	return 0;
}

static int count_members(struct census *census, const char *directory,
			 struct error *error)
{
	char *list = file_read("%s/cgroup.procs", directory);
	int ret;

	/* A threaded cgroup lists no processes. */
	if (!list && errno == EOPNOTSUPP)
		list = file_read("%s/cgroup.threads", directory);
	/* One that has just been removed had none. */
	if (!list && errno != ENOENT && errno != ENODEV)
		return error_system(error, errno, "cannot list cgroup %s",
				    directory);
	ret = count_tasks(census, list, error);
	free(list);
	return ret;
}

int census_cgroup(struct census *census, const char *directory,
		  struct error *error)
{
	char *roots[] = { xstrcopy(directory), NULL };
	FTS *tree = must_exist(fts_open(
		roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
		NULL));
	const FTSENT *entry;
	int ret = 0;

	while (!ret && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D)
			ret = count_members(census, entry->fts_path, error);
		else if (entry->fts_info == FTS_DNR &&
			 entry->fts_errno != ENOENT)
			ret = error_system(error, entry->fts_errno,
					   "cannot list cgroup %s",
					   entry->fts_path);
	}
	fts_close(tree);
	free(roots[0]);
	return ret;
}
