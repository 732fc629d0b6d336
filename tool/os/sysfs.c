// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the nodes and the slab caches from sysfs. libnuma will not do: it
 * learns the nodes once, and would miss those that come online during a run.
 */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "os/sysfs.h"
#include "util/alloc.h"
#include "util/file.h"

#define NODES "%s/devices/system/node"

/* These return 0 or an errno value. */
static int read_memory(const char *root, struct node *node)
{
	char *meminfo = file_read(NODES "/node%d/meminfo", root, node->id);
	bool valid;

	if (!meminfo)
		return errno;

	valid = file_field(meminfo, "MemTotal:", &node->memory_bytes) &&
		file_field(meminfo, "MemFree:", &node->free_bytes);
	node->memory_bytes *= 1024;
	node->free_bytes *= 1024;
	free(meminfo);
	return valid ? 0 : EBADMSG;
}

static int add_node(const char *root, struct topology *topology, int id)
{
	struct node node = { .id = id };
	int code = read_memory(root, &node);

	if (code)
		return code;
	node.cpus = file_read(NODES "/node%d/cpulist", root, id);
	if (!node.cpus)
		return errno;

	*array_push(topology->nodes, topology->nr_nodes) = node;
	return 0;
}

/* A kernel without CONFIG_NUMA puts everything on node 0. */
static int add_only_node(const char *root, struct topology *topology)
{
	struct sysinfo system;
	char *cpus;

	if (sysinfo(&system))
		return errno;
	cpus = file_read("%s/devices/system/cpu/online", root);
	if (!cpus)
		return errno;

	*array_push(topology->nodes, topology->nr_nodes) = (struct node){
		.cpus = cpus,
		.memory_bytes = (uint64_t)system.totalram * system.mem_unit,
		.free_bytes = (uint64_t)system.freeram * system.mem_unit,
	};
	return 0;
}

static int add_nodes(const char *root, struct topology *topology)
{
	char *list = file_read(NODES "/online", root);
	struct node_set online = {};
	int code;

	if (!list)
		return errno == ENOENT ? add_only_node(root, topology) : errno;
	code = node_set_parse(&online, list) ? 0 : EBADMSG;
	free(list);

	for (int id = 0; !code && id < MAX_NODES; id++) {
		if (node_set_has(&online, id))
			code = add_node(root, topology, id);
		/* It has just gone offline. */
		if (code == ENOENT || code == ENODEV)
			code = 0;
	}
	return code;
}

int sysfs_read_topology(const char *root, struct topology *topology,
			struct error *error)
{
	int code = add_nodes(root, topology);

	if (code)
		return error_system(error, code, "cannot read " NODES, root);
	return 0;
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct slab_entry *)a)->name,
		      ((const struct slab_entry *)b)->name);
}

static struct slab_entry read_entry(DIR *dir, const struct dirent *file,
				    struct atoms *atoms)
{
	const char *name = atom_text(atoms, file->d_name);
	char target[NAME_MAX + 1] = "";

	if (file->d_type == DT_DIR ||
	    readlinkat(dirfd(dir), file->d_name, target, NAME_MAX) < 0)
		return (struct slab_entry){ name, name };
	return (struct slab_entry){ name, atom_text(atoms, target) };
}

void sysfs_list_caches(const char *root, struct slab_listing *listing,
		       struct atoms *atoms)
{
	char *path = xformat("%s/kernel/slab", root);
	DIR *dir = opendir(path);
	const struct dirent *file;

	free(path);
	if (!dir)
		return;

	while ((file = readdir(dir))) {
		/* The targets, whose names begin with a colon, are no aliases. */
		if (file->d_name[0] != ':')
			*array_push(listing->entries, listing->count) =
				read_entry(dir, file, atoms);
	}
	closedir(dir);
	array_sort(listing->entries, listing->count, compare_entries);
}
