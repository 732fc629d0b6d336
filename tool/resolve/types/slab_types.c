// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the struct that a slab cache holds, in the BTF of the running kernel
 * and its modules.
 */
#include "resolve/types/slab_types.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/types/btf_types.h"
#include "util/alloc.h"
#include "util/file.h"

#define KERNEL_BTF "vmlinux"

struct btf_file {
	char *name;
	struct btf_types *types; /* NULL if it could not be read */
};

struct known_cache {
	const struct cache *cache;
	const char *module;
	struct type *type; /* or NULL */
};

struct slab_types {
	const char *sysfs;
	struct type_pool *pool;
	struct btf_file *files; /* the kernel's first */
	size_t nr_files;
	struct known_cache *caches;
	size_t nr_caches;
};

/* Caches that are not named after their struct, or are larger than it. */
static const struct slab_name {
	const char *cache;
	const char *tag;
	const char *module; /* that has the struct, unless it is built in */
} slab_names[] = {
	{ "PING", "inet_sock", NULL },
	{ "RAW", "raw_sock", NULL },
	{ "RAWv6", "raw6_sock", "ipv6" },
	{ "TCP", "tcp_sock", NULL },
	{ "TCPv6", "tcp6_sock", "ipv6" },
	{ "UDP", "udp_sock", NULL },
	{ "UDPv6", "udp6_sock", "ipv6" },
	{ "UNIX", "unix_sock", "unix" },
	{ "UNIX-STREAM", "unix_sock", "unix" },
	{ "bdev_cache", "bdev_inode", NULL },
	{ "btrfs_inode", "btrfs_inode", "btrfs" },
	{ "cred_jar", "cred", NULL },
	{ "eventpoll_epi", "epitem", NULL },
	{ "eventpoll_pwq", "eppoll_entry", NULL },
	{ "ext4_inode_cache", "ext4_inode_info", "ext4" },
	{ "files_cache", "files_struct", NULL },
	{ "filp", "file", NULL },
	{ "fs_cache", "fs_struct", NULL },
	{ "fuse_inode", "fuse_inode", "fuse" },
	{ "hugetlbfs_inode_cache", "hugetlbfs_inode_info", NULL },
	{ "ip_dst_cache", "rtable", NULL },
	{ "mm_struct", "mm_struct", NULL },
	{ "mnt_cache", "mount", NULL },
	{ "mqueue_inode_cache", "mqueue_inode_info", NULL },
	{ "net_namespace", "net", NULL },
	{ "nf_conntrack", "nf_conn", "nf_conntrack" },
	{ "nfs_inode_cache", "nfs_inode", "nfs" },
	{ "ovl_inode", "ovl_inode", "overlay" },
	{ "pid", "pid", NULL },
	{ "proc_dir_entry", "proc_dir_entry", NULL },
	{ "radix_tree_node", "xa_node", NULL },
	{ "request_sock_TCP", "tcp_request_sock", NULL },
	{ "shmem_inode_cache", "shmem_inode_info", NULL },
	{ "sighand_cache", "sighand_struct", NULL },
	{ "signal_cache", "signal_struct", NULL },
	{ "skbuff_fclone_cache", "sk_buff_fclones", NULL },
	{ "skbuff_head_cache", "sk_buff", NULL },
	{ "sock_inode_cache", "socket_alloc", NULL },
	{ "task_struct", "task_struct", NULL },
	{ "tw_sock_TCP", "tcp_timewait_sock", NULL },
	{ "uid_cache", "user_struct", NULL },
	{ "xfs_inode", "xfs_inode", "xfs" },
};

struct slab_types *slab_types_new(const char *sysfs, struct type_pool *pool)
{
	struct slab_types *slab = xzalloc(1, sizeof(*slab));

	slab->sysfs = sysfs;
	slab->pool = pool;
	return slab;
}

void slab_types_free(struct slab_types *slab)
{
	while (slab->nr_files--) {
		btf_types_close(slab->files[slab->nr_files].types);
		free(slab->files[slab->nr_files].name);
	}
	free(slab->files);
	free(slab->caches);
	free(slab);
}

static struct btf_types *open_btf(struct slab_types *slab, const char *name)
{
	struct btf_types *base = NULL;
	struct btf_file *file;
	char *path;

	for (size_t i = 0; i < slab->nr_files; i++) {
		if (!strcmp(slab->files[i].name, name))
			return slab->files[i].types;
	}
	if (strcmp(name, KERNEL_BTF) && !(base = open_btf(slab, KERNEL_BTF)))
		return NULL;

	path = xformat("%s/kernel/btf/%s", slab->sysfs, name);
	file = array_push(slab->files, slab->nr_files);
	file->name = xstrcopy(name);
	file->types = btf_types_open(path, base, slab->pool);
	free(path);
	return file->types;
}

void slab_types_preload(struct slab_types *slab)
{
	open_btf(slab, KERNEL_BTF);
}

static struct type *find_in(struct slab_types *slab, const char *file,
			    const char *name)
{
	struct btf_types *types = file ? open_btf(slab, file) : NULL;

	return types ? btf_types_find(types, name) : NULL;
}

static struct type *find_tag(struct slab_types *slab, const char *module,
			     const char *tag, size_t length)
{
	char *name = xformat("struct %.*s", (int)length, tag);
	struct type *type = find_in(slab, KERNEL_BTF, name);

	if (!type)
		type = find_in(slab, module, name);
	free(name);
	return type;
}

static uint64_t object_size(const struct slab_types *slab, const char *cache)
{
	uint64_t size;

	if (!file_read_number(UINT32_MAX, &size,
			      "%s/kernel/slab/%s/object_size", slab->sysfs,
			      cache))
		return 0;
	return size;
}

/* The name may match by chance, so the size must match too. */
static struct type *type_named_after(struct slab_types *slab, const char *cache,
				     const char *module)
{
	static const char *const suffixes[] = { "", "_cache", "_cachep" };
	size_t length = strlen(cache);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t stem = length - strlen(suffixes[i]);
		struct type *type;

		if (stem > length || strcmp(cache + stem, suffixes[i]))
			continue;
		type = find_tag(slab, module, cache, stem);
		if (type && type->size == object_size(slab, cache))
			return type;
	}
	return NULL;
}

static const struct slab_name *slab_name_find(const char *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(slab_names); i++) {
		if (!strcmp(slab_names[i].cache, cache))
			return &slab_names[i];
	}
	return NULL;
}

static struct type *type_of_cache(struct slab_types *slab,
				  const struct cache *cache, const char *module)
{
	const struct slab_name *listed = slab_name_find(cache->name);
	struct type *type;

	for (size_t i = 0; i < slab->nr_caches; i++) {
		const struct known_cache *known = &slab->caches[i];

		if (known->cache == cache &&
		    (known->type || known->module == module))
			return known->type;
	}
	if (listed)
		type = find_tag(slab, listed->module, listed->tag,
				strlen(listed->tag));
	else
		type = type_named_after(slab, cache->name, module);
	*array_push(slab->caches, slab->nr_caches) =
		(struct known_cache){ cache, module, type };
	return type;
}

struct type_result slab_types_find(struct slab_types *slab,
				   const struct cache *cache,
				   const char *module, uint64_t offset)
{
	struct type *type;

	if (cache->name && strstr(cache->name, "kmalloc-"))
		return no_type(CAUSE_KMALLOC_CACHE);
	if (!cache->name || !cache->merged_with)
		return no_type(CAUSE_UNKNOWN_CACHE);
	if (cache->merged_with[0])
		return no_type(CAUSE_MERGED_CACHE);
	if (!open_btf(slab, KERNEL_BTF))
		return no_type(CAUSE_NO_BTF);

	type = type_of_cache(slab, cache, module);
	if (!type)
		return no_type(CAUSE_UNKNOWN_CACHE);
	if (!type_covers(type, offset))
		return no_type(CAUSE_OUTSIDE_TYPE);
	return (struct type_result){ .place = { .type = type,
						.offset = offset } };
}

struct type *slab_types_named(struct slab_types *slab, const char *name)
{
	struct type *type = find_in(slab, KERNEL_BTF, name);
	char *path = xformat("%s/kernel/btf", slab->sysfs);
	DIR *dir = opendir(path);
	const struct dirent *file;

	while (dir && !type && (file = readdir(dir))) {
		if (file->d_name[0] != '.')
			type = find_in(slab, file->d_name, name);
	}
	if (dir)
		closedir(dir);
	free(path);
	return type;
}
