// SPDX-License-Identifier: GPL-2.0
/* Redirects the terminal's output through a pipe into a ring buffer. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/redirect.h"

#define NR_STANDARD (STDERR_FILENO + 1)
#define RING_BYTES (REDIRECT_KIB * 1024UL)

static int saved[NR_STANDARD] = { -1, -1, -1 };
static int pipe_fd = -1;
static FILE *sink;

static char ring[RING_BYTES];
static uint64_t total; /* bytes since the ring was last written out */

static int redirect_terminal(int fd, int to)
{
	if (!isatty(fd))
		return 0;
	saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, NR_STANDARD);
	return saved[fd] < 0 || dup2(to, fd) < 0 ? -1 : 0;
}

int redirect_begin(struct error *error)
{
	int ends[2] = { -1, -1 }, code = 0;
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	sink = isatty(STDERR_FILENO) ? stderr : stdout;
	atexit(redirect_end);
	if (nothing < 0 || pipe2(ends, O_CLOEXEC) ||
	    fcntl(ends[0], F_SETFL, O_NONBLOCK) ||
	    redirect_terminal(STDIN_FILENO, nothing) ||
	    redirect_terminal(STDOUT_FILENO, ends[1]) ||
	    redirect_terminal(STDERR_FILENO, ends[1]))
		code = errno;
	pipe_fd = ends[0];
	if (nothing >= 0)
		close(nothing);
	if (ends[1] >= 0)
		close(ends[1]);
	if (!code)
		return 0;
	redirect_end();
	return error_system(error, code, "cannot take over the terminal");
}

int redirect_fd(void)
{
	return pipe_fd;
}

static size_t read_some(void)
{
	size_t at = total % RING_BYTES;
	ssize_t length = read(pipe_fd, ring + at, RING_BYTES - at);

	if (length <= 0)
		return 0;
	total += (size_t)length;
	return (size_t)length;
}

/* A command that never stops writing must not keep the tool here. */
void redirect_read(void)
{
	uint64_t enough = total + RING_BYTES;

	while (pipe_fd >= 0 && total < enough && read_some())
		;
}

static void write_ring(void)
{
	size_t at = total % RING_BYTES;

	if (total > RING_BYTES)
		complain(
			"left out the first %" PRIu64
			" bytes of the command's output; redirect it to keep all",
			total - RING_BYTES);
	if (total >= RING_BYTES)
		fwrite(ring + at, 1, RING_BYTES - at, sink);
	fwrite(ring, 1, at, sink);
	fflush(sink);
	total = 0;
}

void redirect_end(void)
{
	for (int fd = 0; fd < NR_STANDARD; fd++) {
		if (saved[fd] < 0)
			continue;
		dup2(saved[fd], fd);
		close(saved[fd]);
		saved[fd] = -1;
	}
	redirect_read();
	if (total)
		write_ring();
}
