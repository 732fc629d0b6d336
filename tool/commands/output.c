// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/output.h"
#include "util/alloc.h"

#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY)

static int cannot_write(const struct output *output, int code,
			struct error *error)
{
	return error_system(error, code, "cannot write to %s", output->name);
}

static int open_file(struct output *output, const char *path,
		     struct error *error)
{
	int fd = open(path, OPEN_FLAGS | O_EXCL, 0666);

	output->name = path;
	output->created = fd >= 0;
	if (fd < 0 && errno == EEXIST)
		fd = open(path, OPEN_FLAGS, 0666);
	if (fd < 0)
		return cannot_write(output, errno, error);

	output->stream = must_exist(fdopen(fd, "w"));
	output->is_file = true;
	return 0;
}

static int take_stream(struct output *output, FILE *stream, struct error *error)
{
	static char buffer[BUFSIZ];

	output->name = stream == stderr ? "standard error" : "standard output";
	if ((fcntl(fileno(stream), F_GETFL) & O_ACCMODE) == O_RDONLY)
		return cannot_write(output, EBADF, error);

	/* Else each character of a report would be a system call. */
	setvbuf(stream, buffer, _IOFBF, sizeof(buffer));
	output->stream = stream;
	return 0;
}

int output_open(struct output *output, const char *path, FILE *fallback,
		struct error *error)
{
	if (path && strcmp(path, "-") != 0)
		return open_file(output, path, error);
	return take_stream(output, path ? stdout : fallback, error);
}

int output_claim(struct output *output, struct error *error)
{
	int fd = fileno(output->stream);
	struct stat file;

	output->created = false;
	if (!output->is_file)
		return 0;
	if (fstat(fd, &file) || (S_ISREG(file.st_mode) && ftruncate(fd, 0)))
		return cannot_write(output, errno, error);
	return 0;
}

int output_flush(struct output *output, struct error *error)
{
	int code;

	if (!fflush(output->stream) && !ferror(output->stream))
		return 0;

	code = errno;
	clearerr(output->stream);
	if (code == EPIPE) {
		output->reader_left = true;
		return 0;
	}
	return cannot_write(output, code ? code : EIO, error);
}

int output_close(struct output *output, struct error *error)
{
	int ret;

	if (!output->stream)
		return 0;

	ret = output_flush(output, error);
	if (output->is_file && fclose(output->stream) && !ret)
		ret = cannot_write(output, errno, error);
	if (output->created)
		unlink(output->name);
	output->stream = NULL;
	return ret;
}
