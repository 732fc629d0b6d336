/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes and threads for a test to watch. */
#ifndef SELFTESTS_TASK_H
#define SELFTESTS_TASK_H

#include <stdbool.h>
#include <sys/types.h>

#include "util.h"

typedef void task_fn(long argument);

/* Runs @body in a child, which dies with its parent. */
pid_t spawn(task_fn *body, long argument);
/* The same, but the child waits for resume(). */
pid_t spawn_stopped(task_fn *body, long argument);
void resume(pid_t child);
/* Fails the test unless the child exits with 0. */
void join(pid_t child);
void kill_and_reap(pid_t child);

/* Runs @body in a new thread to its end, and returns that thread's id. */
pid_t run_thread(task_fn *body, long argument);
/* Runs a shell command, and returns whether it succeeded. */
bool shell(const char *format, ...) PRINTF_LIKE(1);

#endif
