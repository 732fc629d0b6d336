// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/mapped_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "resolve/symbols/arch.h"
#include "os/namespaces.h"
#include "util/alloc.h"

static void add_root(struct root_list *roots, pid_t pid)
{
	snprintf(roots->prefix[roots->count++], sizeof(roots->prefix[0]),
		 "/proc/%d/root", pid);
}

void mapper_roots(const struct mapper *mapper, struct root_list *roots)
{
	roots->count = 0;
	add_root(roots, mapper->pid);
	/* A brief process in a container is gone before we hear of it. */
	if (mapper->parent)
		add_root(roots, mapper->parent);
	roots->prefix[roots->count++][0] = '\0';
}

bool mapper_has_our_vdso(const struct mapper *mapper)
{
	return mapper->range.start >= ARCH_COMPAT_ADDRESS_LIMIT;
}

static int open_vdso(struct elf_file *file)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	ssize_t size;
	int fd;

	if (!header)
		return -ENOEXEC;
	size = header->e_shoff + header->e_shnum * header->e_shentsize;
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (write(fd, header, size) != size) {
		close(fd);
		return -ENOMEM;
	}
	return elf_file_adopt(file, fd);
}

/* Here stat() has its own device numbers and, at times, upper inode bits. */
static bool renumbers_inodes(int fd)
{
	struct statfs filesystem;

	return !fstatfs(fd, &filesystem) &&
	       (filesystem.f_type == OVERLAYFS_SUPER_MAGIC ||
		filesystem.f_type == BTRFS_SUPER_MAGIC);
}

static bool same_inode(const struct elf_file *file,
		       const struct file_identity *identity)
{
	long generation = 0;

	if (identity->generation &&
	    !ioctl(file->fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != identity->generation)
		return false;
	if (file->status.st_dev == identity->device)
		return file->status.st_ino == identity->inode;
	return (uint32_t)file->status.st_ino == (uint32_t)identity->inode &&
	       renumbers_inodes(file->fd);
}

static int open_verified(struct elf_file *file, const char *path,
			 const struct file_identity *identity)
{
	int error = elf_file_open(file, path);

	if (error)
		return error;
	if (identity->build_id.size ?
		    build_id_equal(&file->build_id, &identity->build_id) :
		    same_inode(file, identity))
		return 0;
	elf_file_close(file);
	return -ESTALE;
}

/* These links reach a deleted file too, for as long as the process lives. */
static int open_through_process(struct elf_file *file,
				const struct file_identity *identity,
				const struct mapper *mapper)
{
	char link[80];
	int error;

	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		 mapper->pid, mapper->range.start, mapper->range.end);
	error = open_verified(file, link, identity);
	if (!error || error == -ENOEXEC)
		return error;
	/* Unlike map_files, this takes no CAP_SYS_ADMIN. */
	snprintf(link, sizeof(link), "/proc/%d/exe", mapper->pid);
	return open_verified(file, link, identity);
}

static bool changed_since(const struct elf_file *file, uint64_t time)
{
	int64_t age = kernel_clock_age(&file->status.st_ctim);

	return age >= 0 && age < (int64_t)(kernel_clock_now() - time);
}

static int open_under_root(struct elf_file *file, const char *root,
			   const char *path,
			   const struct file_identity *identity,
			   const struct mapper *mapper)
{
	char rooted[PATH_MAX];
	int error;

	if (snprintf(rooted, sizeof(rooted), "%s%s", root, path) >= PATH_MAX)
		return -ENAMETOOLONG;
	error = open_verified(file, rooted, identity);
	if (error)
		return error == -ENOEXEC ? -ESTALE : error;
	/* An inode keeps its number when it is overwritten. */
	if (!identity->build_id.size &&
	    changed_since(file, mapper->range.time)) {
		elf_file_close(file);
		return -ESTALE;
	}
	return 0;
}

int mapped_file_open(struct elf_file *file, const char *path,
		     const struct file_identity *identity,
		     const struct mapper *mapper)
{
	struct root_list roots;
	int error;

	file->fd = -1;
	if (!strcmp(path, VDSO_PATH))
		return open_vdso(file);
	error = open_through_process(file, identity, mapper);
	if (!error || error == -ENOEXEC)
		return error;
	mapper_roots(mapper, &roots);
	for (size_t i = 0; error && i < roots.count; i++)
		error = open_under_root(file, roots.prefix[i], path, identity,
					mapper);
	return error;
}

char *path_before_deletion(const char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path);

	if (length > strlen(mark) &&
	    !strcmp(path + length - strlen(mark), mark))
		length -= strlen(mark);
	return must_exist(strndup(path, length));
}
