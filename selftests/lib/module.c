// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "module.h"
#include "util.h"

static const char *const *loaded;
static pid_t loader;

int module_try_load(const char *name, const char *parameters)
{
	char file[NAME_MAX];
	char *path;
	int fd, error;

	snprintf(file, sizeof(file), "%s.ko", name);
	path = installed_path(file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		die("cannot open %s: %m", path);
	error = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	free(path);
	return error;
}

void module_load(const char *name, const char *parameters)
{
	int error = module_try_load(name, parameters);

	if (error)
		die("cannot load %s: %s", name, strerror(-error));
}

int module_try_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

void module_unload(const char *name)
{
	uint64_t end = deadline();
	int error;

	do {
		error = module_try_unload(name);
	} while (error == -EWOULDBLOCK && nap_before(end));
	if (error && error != -ENOENT)
		die("cannot unload %s: %s", name, strerror(-error));
}

static void unload_all(void)
{
	size_t count = 0;

	/* The harness's children inherit this exit handler. */
	if (getpid() != loader)
		return;
	while (loaded[count])
		count++;
	while (count--)
		module_unload(loaded[count]);
}

void modules_load_until_exit(const char *const *names)
{
	loaded = names;
	loader = getpid();
	unload_all();
	atexit(unload_all);
	for (; *names; names++)
		module_load(*names, "");
}

void memnode_set(const char *parameter, unsigned int value)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/memnode/parameters/%s",
		 parameter);
	write_file(path, "%u", value);
}

void memnode_reload(void)
{
	module_unload("memnode");
	module_load("memnode", "");
}

void memnode_status(struct status *status)
{
	struct client client;

	client_open(&client);
	client_status(&client, status);
	client_close(&client);
}

bool memnode_settles_at(uint32_t holds)
{
	uint64_t end = deadline();
	struct status status;

	do {
		memnode_status(&status);
		if (status.holds == holds && (holds || !status_bytes(&status)))
			return true;
	} while (nap_before(end));
	return false;
}
