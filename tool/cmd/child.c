// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the user's command. It is forked first and waits, so that tracking can
 * start on its pid before it runs its program.
 */
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/child.h"
#include "cmd/command.h"
#include "cmd/signals.h"
#include "util/alloc.h"

#define GRACE_TIME (200 * NSEC_PER_MSEC)

/* These two return 0 or an errno value. */
static int check_program(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return errno;
	if (!S_ISREG(file.st_mode))
		return S_ISDIR(file.st_mode) ? EISDIR : EACCES;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) ? errno : 0;
}

static int search_path(const char *name, char **found)
{
	const char *dirs = getenv("PATH");
	int result = ENOENT;

	if (!dirs)
		dirs = _PATH_STDPATH;
	do {
		int length = (int)strcspn(dirs, ":"), code;
		char *path = length ? xformat("%.*s/%s", length, dirs, name) :
				      xformat("./%s", name);

		code = check_program(path);
		if (!code) {
			*found = path;
			return 0;
		}
		if (code == EACCES && !access(path, F_OK))
			result = code;
		free(path);
		dirs += length;
	} while (*dirs++);
	return result;
}

int child_find(struct child *child, char **argv, struct error *error)
{
	const char *name = argv[0];
	int code;

	child->argv = argv;
	if (strchr(name, '/')) {
		child->path = xstrcopy(name);
		code = check_program(name);
	} else {
		code = search_path(name, &child->path);
		if (code == ENOENT)
			return error_set(error,
					 "cannot run '%s': command not found",
					 name);
	}
	return code ? error_system(error, code, "cannot run '%s'", name) : 0;
}

/* Execs once a byte arrives: never, if the tool exits or gives up before that. */
static _Noreturn void wait_and_exec(const struct child *child, int channel)
{
	char go;
	int code;

	signals_restore();
	if (read(channel, &go, 1) == 1) {
		execvp(child->path, child->argv);
		code = errno;
		send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

int child_fork(struct child *child, struct error *error)
{
	int ends[2], code;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(error, errno, "cannot run '%s'",
				    child->argv[0]);

	pid = fork();
	code = errno;
	if (!pid) {
		close(ends[0]);
		wait_and_exec(child, ends[1]);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_system(error, code, "cannot run '%s'",
				    child->argv[0]);
	}

	child->pid = pid;
	child->channel = ends[0];
	child->waiting = true;
	return 0;
}

static void close_channel(struct child *child)
{
	if (child->waiting)
		close(child->channel);
	child->waiting = false;
}

int child_release(struct child *child, struct error *error)
{
	struct pollfd answer = { .fd = child->channel, .events = POLLIN };
	int code = 0;

	/* A successful exec closes the other end. Ctrl-C ends one that hangs. */
	if (send(child->channel, "", 1, MSG_NOSIGNAL) == 1) {
		while (!answer.revents && !signals_stop())
			signals_poll(&answer, 1, NO_DEADLINE);
		recv(child->channel, &code, sizeof(code), MSG_DONTWAIT);
	}
	close_channel(child);

	if (code == ENOENT && !access(child->path, F_OK))
		return error_set(error,
				 "cannot run '%s': its interpreter is missing",
				 child->argv[0]);
	if (code)
		return error_system(error, code, "cannot run '%s'",
				    child->argv[0]);
	return 0;
}

bool child_has_exited(struct child *child)
{
	int status;

	if (child->pid && !child->exited &&
	    waitpid(child->pid, &status, WNOHANG) == child->pid) {
		child->exited = true;
		child->status = WIFSIGNALED(status) ?
					EXIT_SIGNAL(WTERMSIG(status)) :
					WEXITSTATUS(status);
	}
	return child->exited;
}

static bool exits_soon(struct child *child)
{
	uint64_t deadline = monotonic_now() + GRACE_TIME;

	while (!child_has_exited(child) && monotonic_now() < deadline)
		signals_poll(NULL, 0, deadline);
	return child->exited;
}

static int end_command(struct child *child)
{
	int stop = signals_stop();

	if (child_has_exited(child))
		return child->status;

	if (stop && !signals_stop_was_typed())
		kill(child->pid, stop);
	if (stop && exits_soon(child))
		return child->status;

	kill(child->pid, SIGTERM);
	if (!exits_soon(child))
		complain(
			"'%s' was sent SIGTERM and is still running, as process %d",
			child->argv[0], child->pid);
	return stop ? EXIT_SIGNAL(stop) : EXIT_SUCCESS;
}

int child_finish(struct child *child)
{
	int status;

	close_channel(child);
	status = child->pid ? end_command(child) : EXIT_SUCCESS;
	free(child->path);
	return status;
}
