// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "commands/capture_file.h"
#include "util/alloc.h"

#define OLD_SUFFIX ".old"

/* mkostemp() gives mode 0600, and neither follows a link nor reuses a file. */
static int create(struct output *output, const char *path, struct error *error)
{
	static char draft[PATH_MAX];
	int fd = -1;

	errno = ENAMETOOLONG;
	if (snprintf(draft, sizeof(draft), "%s.XXXXXX", path) < PATH_MAX)
		fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return error_system(error, errno, "cannot write to %s", path);

	*output = (struct output){
		.stream = must_exist(fdopen(fd, "w")),
		.name = draft,
		.is_file = true,
		.created = true,
	};
	return 0;
}

int capture_file_open(struct output *output, const char *path,
		      struct error *error)
{
	struct stat file;

	/* A pipe or a device is written as it is. */
	if (!strcmp(path, "-") ||
	    (!stat(path, &file) && !S_ISREG(file.st_mode)))
		return output_open(output, path, NULL, error);
	if (!lstat(path, &file) && S_ISLNK(file.st_mode))
		return error_set(
			error,
			"%s is a symbolic link; name the file itself, or '-' for standard output",
			path);
	return create(output, path, error);
}

int capture_file_claim(struct output *output, const char *path,
		       struct error *error)
{
	char *old;
	int ret = 0;

	if (!output->created)
		return 0;

	old = xformat("%s" OLD_SUFFIX, path);
	if (rename(path, old) && errno != ENOENT)
		ret = error_system(error, errno, "cannot keep %s as %s", path,
				   old);
	else if (rename(output->name, path))
		ret = error_system(error, errno, "cannot write to %s", path);
	free(old);
	if (ret)
		return ret;

	output->name = path;
	output->created = false;
	return 0;
}
