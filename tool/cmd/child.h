/* SPDX-License-Identifier: GPL-2.0 */
/* The command that the user asked to run. */
#ifndef MEMNODE_CMD_CHILD_H
#define MEMNODE_CMD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

/* All zeros stands for no command. */
struct child {
	char **argv;
	char *path;
	pid_t pid;
	int channel; /* open while it is @waiting */
	bool waiting;
	bool exited;
	int status; /* as a shell would give it */
};

/* Checks that @argv names a program, without starting anything. */
int child_find(struct child *child, char **argv, struct error *error);

/* Forks a process, which waits for child_release(). */
int child_fork(struct child *child, struct error *error);

/* Has it run the program. Fails if the exec does. */
int child_release(struct child *child, struct error *error);

bool child_has_exited(struct child *child);

/*
 * Ends the command if it is still running, without waiting long, and returns
 * the exit status that the tool should pass on.
 */
int child_finish(struct child *child);

#endif
