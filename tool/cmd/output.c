// SPDX-License-Identifier: GPL-2.0
/*
 * Opens the file of -o so that its old contents survive a run that fails: the
 * output goes to a temporary file or to memory until it is complete.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cmd/output.h"
#include "source/capture/wire.h"
#include "util/alloc.h"

#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY)

static int cannot_write(const struct output *output, int code,
			struct error *error)
{
	return error_system(error, code, "cannot write to %s", output->name);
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

static bool is_file_of(FILE *stream, const struct stat *file)
{
	struct stat own;

	return !fstat(fileno(stream), &own) && own.st_dev == file->st_dev &&
	       own.st_ino == file->st_ino;
}

/* A new file would lack the old one's hard links, ACL or bind mount. */
static bool rename_would_harm(int fd, const struct stat *file)
{
	struct statx more;

	return file->st_nlink != 1 ||
	       fgetxattr(fd, "system.posix_acl_access", NULL, 0) > 0 ||
	       (!statx(fd, "", AT_EMPTY_PATH, 0, &more) &&
		(more.stx_attributes & STATX_ATTR_MOUNT_ROOT));
}

static bool begin_draft(struct output *output, int fd, const struct stat *file)
{
	struct replacement *replacement = &output->replacement;
	struct error ignored;
	struct stat draft;

	if (rename_would_harm(fd, file) ||
	    replacement_begin(replacement, output->name, REPLACE_ALIKE,
			      &ignored))
		return false;
	if (fstat(fileno(replacement->stream), &draft) ||
	    draft.st_uid != file->st_uid || draft.st_gid != file->st_gid) {
		replacement_abandon(replacement);
		return false;
	}
	output->stream = replacement->stream;
	output->stage = OUTPUT_DRAFT;
	return true;
}

/* Takes @fd, which is open on a regular file with contents. */
static int open_beside(struct output *output, int fd, const struct stat *file,
		       struct error *error)
{
	int spool;

	if (begin_draft(output, fd, file)) {
		close(fd);
		return 0;
	}
	spool = memfd_create("report", MFD_CLOEXEC);
	if (spool < 0) {
		cannot_write(output, errno, error);
		close(fd);
		return -1;
	}
	output->stream = must_exist(fdopen(spool, "w"));
	output->stage = OUTPUT_SPOOL;
	output->target = fd;
	return 0;
}

static int open_file(struct output *output, const char *path,
		     struct error *error)
{
	int fd = open(path, OPEN_FLAGS | O_EXCL, 0666);
	struct stat file;

	output->name = path;
	if (fd >= 0)
		output->stage = OUTPUT_CREATED;
	else if (errno == EEXIST)
		fd = open(path, OPEN_FLAGS, 0666);
	if (fd < 0)
		return cannot_write(output, errno, error);

	output->is_file = true;
	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_size)
		return open_beside(output, fd, &file, error);
	output->stream = must_exist(fdopen(fd, "w"));
	return 0;
}

int output_spare_capture(const char *path, struct error *error)
{
	FILE *file = path && is_replaceable(path) ? fopen(path, "re") : NULL;
	bool is_capture = file && chunk_is_capture(file);

	if (file)
		fclose(file);
	if (!is_capture)
		return 0;
	return error_set(
		error,
		"-o %s would overwrite the capture; name another file, or remove that one",
		path);
}

int output_open(struct output *output, const char *path, FILE *fallback,
		struct error *error)
{
	struct stat file;

	if (!path || !strcmp(path, "-"))
		return take_stream(output, path ? stdout : fallback, error);
	if (output_spare_capture(path, error))
		return -1;

	/* As with "-o /dev/stdout >>log", where the log must stay. */
	if (!stat(path, &file) && S_ISREG(file.st_mode)) {
		if (is_file_of(stdout, &file))
			return take_stream(output, stdout, error);
		if (is_file_of(stderr, &file))
			return take_stream(output, stderr, error);
	}
	return open_file(output, path, error);
}

/* Fails now, rather than after the first interval. */
static int check_backup(const char *path, struct error *error)
{
	char *backup = xformat("%s" BACKUP_SUFFIX, path);
	struct stat file;
	int code = lstat(backup, &file) ? errno : 0;
	int ret = 0;

	if (!code && S_ISDIR(file.st_mode))
		code = EISDIR;
	if (code && code != ENOENT && !access(path, F_OK))
		ret = error_system(error, code, "cannot keep %s as %s", path,
				   backup);
	free(backup);
	return ret;
}

int output_open_capture(struct output *output, const char *path,
			struct error *error)
{
	/* A pipe or a device is written as it is. */
	if (!strcmp(path, "-") || !is_replaceable(path))
		return output_open(output, path, NULL, error);
	if (check_backup(path, error) ||
	    replacement_begin(&output->replacement, path, REPLACE_AND_KEEP,
			      error))
		return -1;

	output->stream = output->replacement.stream;
	output->name = path;
	output->is_file = true;
	output->stage = OUTPUT_DRAFT;
	return 0;
}

void output_claim(struct output *output)
{
	output->claimed = true;
}

/* Both return 0 or an errno value. Space is reserved first: a disk may be full. */
static int overwrite(int target, int source, off_t size)
{
	off_t done = 0;

	if (size && fallocate(target, FALLOC_FL_KEEP_SIZE, 0, size) &&
	    errno != EOPNOTSUPP)
		return errno;
	while (done < size) {
		if (sendfile(target, source, &done, (size_t)(size - done)) < 0)
			return errno;
	}
	return ftruncate(target, size) ? errno : 0;
}

static int empty_spool(struct output *output)
{
	int spool = fileno(output->stream), code;
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	code = overwrite(output->target, spool, ftello(output->stream));
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (code)
		return code;
	if (dup3(output->target, spool, O_CLOEXEC) < 0)
		return errno;
	close(output->target);
	return 0;
}

static int make_final(struct output *output, struct error *error)
{
	int code = output->stage == OUTPUT_SPOOL ? empty_spool(output) : 0;

	if (code)
		return cannot_write(output, code, error);
	if (output->stage == OUTPUT_DRAFT &&
	    replacement_install(&output->replacement, error)) {
		output->stream = NULL;
		return -1;
	}
	output->stage = OUTPUT_FINAL;
	return 0;
}

int output_flush(struct output *output, struct error *error)
{
	bool claimed = output->claimed;
	int code;

	output->claimed = false;
	if (!fflush(output->stream) && !ferror(output->stream))
		return claimed ? make_final(output, error) : 0;

	code = errno;
	clearerr(output->stream);
	if (code == EPIPE) {
		output->reader_left = true;
		return 0;
	}
	return cannot_write(output, code ?: EIO, error);
}

int output_close(struct output *output, struct error *error)
{
	int ret = output->stream ? output_flush(output, error) : 0;

	if (!output->stream)
		return ret;

	if (output->stage == OUTPUT_DRAFT)
		replacement_abandon(&output->replacement);
	else if (output->is_file && fclose(output->stream) && !ret)
		ret = cannot_write(output, errno, error);
	if (output->stage == OUTPUT_SPOOL)
		close(output->target);
	if (output->stage == OUTPUT_CREATED)
		unlink(output->name);
	output->stream = NULL;
	return ret;
}
