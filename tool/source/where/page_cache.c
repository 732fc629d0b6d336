// SPDX-License-Identifier: GPL-2.0
/* Asks the module for the nodes of a file's cached pages, with WHERE_GET. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/mounts.h"
#include "source/module/attrs.h"
#include "source/where/page_cache.h"
#include "source/where/swap.h"

static bool decode_share(const void *attributes, size_t size, void *data)
{
	static const enum mnl_attr_data_type types[] = {
		[MEMNODE_A_HOME] = MNL_TYPE_U32,
		[MEMNODE_A_COUNT] = MNL_TYPE_U64,
		[MEMNODE_A_DEVICE] = MNL_TYPE_U64,
		[MEMNODE_A_INODE] = MNL_TYPE_U64,
		[MEMNODE_A_GENERATION] = MNL_TYPE_U32,
	};
	static const struct attr_policy policy = { types, ARRAY_SIZE(types) };
	struct holding *holding = data;
	uint64_t device, home;
	struct attrs attrs;

	if (!attrs_parse(&attrs, &policy, attributes, size))
		return false;
	device = attrs_number(&attrs, MEMNODE_A_DEVICE);
	home = attrs_number(&attrs, MEMNODE_A_HOME);
	holding->file = (struct inode_id){
		.device = makedev(device >> 32, (uint32_t)device),
		.inode = attrs_number(&attrs, MEMNODE_A_INODE),
		.generation = attrs_number(&attrs, MEMNODE_A_GENERATION),
	};
	if (home >= MAX_NODES)
		return false;
	spread_add(&holding->spread, (int)home,
		   attrs_number(&attrs, MEMNODE_A_COUNT));
	return true;
}

/* A file that is given by its inode cannot be opened, to ask for its blocks. */
static void count_swapped(int fd, bool by_inode, struct holding *holding)
{
	if (!swap_backs(fd) || !swap_is_in_use())
		holding->swapped = number_value(0);
	else if (!by_inode)
		holding->swapped = swap_of_file(fd,
						spread_total(&holding->spread));
}

/* @inode is NULL to ask about @fd's own file. */
static int ask(struct module *module, int fd, const uint64_t *inode,
	       struct holding *holding, struct error *error)
{
	struct exchange exchange = { decode_share, .data = holding };
	struct nlmsghdr *request = netlink_request(
		&module->netlink, module->family, MEMNODE_CMD_WHERE_GET,
		MEMNODE_FAMILY_VERSION, NLM_F_DUMP);

	mnl_attr_put_u32(request, MEMNODE_A_FD, (uint32_t)fd);
	if (inode)
		mnl_attr_put_u64(request, MEMNODE_A_INODE, *inode);
	if (!netlink_exchange(&module->netlink, &exchange)) {
		count_swapped(fd, inode, holding);
		return 0;
	}
	if (module_forbids(module, &exchange))
		return FILE_FORBIDDEN;
	if (inode && exchange.error == ENOENT)
		return error_set(
			error,
			"no inode %" PRIu64
			" of that device is in memory: the file is gone, or has no cached pages",
			*inode);
	return module_refusal(&exchange, "find a file's pages", error);
}

int page_cache_of_fd(struct module *module, int fd, struct holding *holding,
		     struct error *error)
{
	return ask(module, fd, NULL, holding, error);
}

static const char *describe_type(mode_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFDIR:
		return "a directory";
	case S_IFIFO:
		return "a FIFO";
	case S_IFSOCK:
		return "a socket";
	case S_IFBLK:
	case S_IFCHR:
		return "a device";
	default:
		return "a special file";
	}
}

/* O_PATH neither waits for a FIFO's writer nor wakes a device. */
int page_cache_of_path(struct module *module, const char *path,
		       struct holding *holding, struct error *error)
{
	int fd = open(path, O_PATH | O_CLOEXEC);
	struct stat file;
	int ret;

	if (fd < 0 || fstat(fd, &file))
		ret = error_system(error, errno, "cannot open '%s'", path);
	else if (!S_ISREG(file.st_mode))
		ret = error_set(error, "'%s' is %s; name a regular file", path,
				describe_type(file.st_mode));
	else
		ret = ask(module, fd, NULL, holding, error);
	if (fd >= 0)
		close(fd);
	if (ret != FILE_FORBIDDEN)
		return ret;
	return error_set(
		error,
		"no permission to count the cached pages of '%s'; as for mincore(), you must own it or be allowed to write it, or have CAP_FOWNER",
		path);
}

int page_cache_of_inode(struct module *module, dev_t device, uint64_t inode,
			struct holding *holding, struct error *error)
{
	int fd = open_file_system(device);
	int ret;

	if (fd < 0)
		return error_set(
			error,
			"no file system of device %u:%u is mounted within reach; the numbers are decimal, unlike those in /proc/PID/maps",
			major(device), minor(device));
	ret = ask(module, fd, &inode, holding, error);
	close(fd);
	if (ret != FILE_FORBIDDEN)
		return ret;
	return error_set(
		error,
		"no permission to count the cached pages of inode %" PRIu64
		", or it is not in memory; as for mincore(), you must own the file or be able to open it for writing, or have CAP_FOWNER",
		inode);
}
