// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/replacement.h"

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

int replacement_begin(struct replacement *replacement, const char *path,
		      struct error *error)
{
	struct stat file;
	char *temporary;
	int fd;

	/* Whoever owns the directory could point one at any file of root's. */
	if (!lstat(path, &file) && S_ISLNK(file.st_mode))
		return error_set(error,
				 "%s is a symbolic link; name the file itself",
				 path);

	/* With another suffix, it is not taken for a file of the same kind. */
	temporary = xformat("%s.XXXXXX", path);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0) {
		error_system(error, errno, "cannot create a file beside %s",
			     path);
		free(temporary);
		return -1;
	}
	*replacement = (struct replacement){ must_exist(fdopen(fd, "w")),
					     xstrcopy(path), temporary };
	return inherit_access(fd, path) ? give_up(replacement, error) : 0;
}

int replacement_commit(struct replacement *replacement, struct error *error)
{
	FILE *stream = replacement->stream;

	if (fflush(stream) || ferror(stream))
		return give_up(replacement, error);
	replacement->stream = NULL;
	if (fclose(stream) || rename(replacement->temporary, replacement->path))
		return give_up(replacement, error);
	forget(replacement);
	return 0;
}
