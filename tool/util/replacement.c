// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/replacement.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

bool is_replaceable(const char *path)
{
	struct stat file;

	return stat(path, &file) || S_ISREG(file.st_mode);
}

/* Whoever could read the old file can read the new one. */
static int inherit_access(int fd, const char *path)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	if (lstat(path, &old) || !S_ISREG(old.st_mode))
		return fchmod(fd, DEFFILEMODE & ~mask);
	if (fchown(fd, old.st_uid, old.st_gid) && errno != EPERM)
		return -1;
	return fchmod(fd, old.st_mode & DEFFILEMODE);
}

static void forget(struct replacement *replacement)
{
	free(replacement->path);
	free(replacement->temporary);
	*replacement = (struct replacement){};
}

void replacement_abandon(struct replacement *replacement)
{
	if (replacement->stream)
		fclose(replacement->stream);
	if (replacement->temporary)
		unlink(replacement->temporary);
	forget(replacement);
}

static int give_up(struct replacement *replacement, struct error *error)
{
	error_system(error, errno ? errno : EIO, "cannot write to %s",
		     replacement->path);
	replacement_abandon(replacement);
	return -1;
}

/* A file without a name leaves nothing behind, however the process ends. */
static int create_unnamed(const char *path)
{
	char *copy = xstrcopy(path);
	int fd = -1;

	if (!access(OWN_DESCRIPTORS, X_OK))
		fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC,
			  S_IRUSR | S_IWUSR);
	free(copy);
	return fd;
}

/* Short, so that it fits wherever @path does, and not taken for its like. */
static int create_named(struct replacement *replacement)
{
	char *copy = xstrcopy(replacement->path);
	char *name = xformat("%s/.memnode.XXXXXX", dirname(copy));
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd < 0)
		free(name);
	else
		replacement->temporary = name;
	free(copy);
	return fd;
}

/* A link cannot take another's place, so it needs a name that is free. */
static int give_name(struct replacement *replacement)
{
	char *self;
	int ret, fd;

	if (replacement->temporary)
		return 0;
	fd = create_named(replacement);
	if (fd < 0 || close(fd) || unlink(replacement->temporary))
		return -1;

	self = xformat(OWN_DESCRIPTORS "/%d", fileno(replacement->stream));
	ret = linkat(AT_FDCWD, self, AT_FDCWD, replacement->temporary,
		     AT_SYMLINK_FOLLOW);
	free(self);
	return ret;
}

int replacement_begin(struct replacement *replacement, const char *path,
		      enum replacement_kind kind, struct error *error)
{
	struct stat file;
	int fd;

	/* Whoever owns the directory could point one at any file of root's. */
	if (!lstat(path, &file) && S_ISLNK(file.st_mode))
		return error_set(error,
				 "%s is a symbolic link; name the file itself",
				 path);

	*replacement = (struct replacement){ .path = xstrcopy(path),
					     .kind = kind };
	fd = create_unnamed(path);
	if (fd < 0)
		fd = create_named(replacement);
	if (fd < 0) {
		error_system(error, errno, "cannot create a file beside %s",
			     path);
		forget(replacement);
		return -1;
	}
	replacement->stream = must_exist(fdopen(fd, "w"));
	if (kind == REPLACE_ALIKE && inherit_access(fd, path))
		return give_up(replacement, error);
	return 0;
}

/* An empty file is not worth the backup that it would replace. */
static int rotate(struct replacement *replacement, struct error *error)
{
	const char *path = replacement->path;
	char *backup = xformat("%s" BACKUP_SUFFIX, path);
	struct stat old;
	bool keeps = replacement->kind == REPLACE_AND_KEEP &&
		     !lstat(path, &old) && old.st_size;
	int ret = 0;

	if (keeps && rename(path, backup)) {
		ret = error_system(error, errno, "cannot keep %s as %s", path,
				   backup);
	} else if (rename(replacement->temporary, path)) {
		ret = error_system(error, errno, "cannot write to %s", path);
		if (keeps)
			rename(backup, path);
	}
	free(backup);
	return ret;
}

/* No signal may end the process between the steps. */
static int put_in_place(struct replacement *replacement, struct error *error)
{
	sigset_t all, before;
	int ret;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if (give_name(replacement))
		ret = error_system(error, errno, "cannot write to %s",
				   replacement->path);
	else
		ret = rotate(replacement, error);
	if (ret)
		replacement_abandon(replacement);
	else
		forget(replacement);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return ret;
}

int replacement_commit(struct replacement *replacement, struct error *error)
{
	FILE *stream = replacement->stream;

	/* NFS tells of a full disk only when a descriptor is closed. */
	if (fflush(stream) || ferror(stream) || close(dup(fileno(stream))))
		return give_up(replacement, error);
	if (put_in_place(replacement, error))
		return -1;
	fclose(stream);
	return 0;
}

int replacement_install(struct replacement *replacement, struct error *error)
{
	FILE *stream = replacement->stream;

	if (fflush(stream) || ferror(stream) ||
	    (fdatasync(fileno(stream)) && errno != EINVAL))
		return give_up(replacement, error);
	return put_in_place(replacement, error);
}
