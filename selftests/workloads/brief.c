// SPDX-License-Identifier: GPL-2.0
/*
 * brief PROCESSES CGROUPS PARENT </dev/memnode_exerciser
 *
 * Runs short processes, one after another, in short-lived cgroups under the
 * directory PARENT. Each takes a page from the exerciser and frees it, and
 * leaves a file of one page behind in the current directory.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/modules/exerciser/ioctl.h"

static void write_text(const char *path, const char *text, int length)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	if (fd < 0 || write(fd, text, length) != length || close(fd))
		err(EXIT_FAILURE, "%s", path);
}

static void enter(const char *cgroup)
{
	char path[PATH_MAX + 16];

	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	write_text(path, "0", 1);
}

static void live_briefly(long number)
{
	const struct exerciser_step one = { .count = 1 };
	char name[32];

	snprintf(name, sizeof(name), "left%ld", number);
	write_text(name, "x", 1);
	_exit(ioctl(STDIN_FILENO, EXERCISER_ALLOC, &one) ||
	      ioctl(STDIN_FILENO, EXERCISER_FREE, &one));
}

static void run_processes(long first, long end)
{
	for (long number = first; number < end; number++) {
		pid_t child = fork();
		int status;

		if (!child)
			live_briefly(number);
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			errx(EXIT_FAILURE, "process %ld failed", number);
	}
}

int main(int argc, char **argv)
{
	struct exerciser_spec spec = { .source = FROM_PAGES };
	long processes, cgroups;
	char cgroup[PATH_MAX];

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: brief PROCESSES CGROUPS PARENT");
	processes = strtol(argv[1], NULL, 10);
	cgroups = strtol(argv[2], NULL, 10);
	spec.capacity = processes;
	if (ioctl(STDIN_FILENO, EXERCISER_CREATE, &spec))
		err(EXIT_FAILURE, "the exerciser");

	for (long i = 0; i < cgroups; i++) {
		snprintf(cgroup, sizeof(cgroup), "%s/job%ld", argv[3], i);
		if (mkdir(cgroup, 0755))
			err(EXIT_FAILURE, "%s", cgroup);
		enter(cgroup);
		run_processes(processes * i / cgroups,
			      processes * (i + 1) / cgroups);
		enter(argv[3]);
		if (rmdir(cgroup))
			err(EXIT_FAILURE, "%s", cgroup);
	}
	return EXIT_SUCCESS;
}
