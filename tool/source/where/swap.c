// SPDX-License-Identifier: GPL-2.0
/* Counts swapped pages: a mapping's from smaps, and a segment's from its blocks. */
#include "source/where/swap.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/file.h"
#include "util/text.h"

bool swap_is_in_use(void)
{
	char *text = file_read("/proc/meminfo");
	uint64_t total, unused;
	bool in_use = !text || !file_field(text, "SwapTotal:", &total) ||
		      !file_field(text, "SwapFree:", &unused) ||
		      unused != total;

	free(text);
	return in_use;
}

/* Returns the mapping that a line such as "1000-2000 rw-p" begins, or NULL. */
static struct vma_swap *find_mapping(const struct vmas *vmas,
				     struct vma_swap *swaps, size_t *next,
				     const char *line)
{
	uint64_t start = strtoull(line, NULL, 16);

	while (*next < vmas->count && vmas->items[*next].start < start)
		++*next;
	if (*next == vmas->count || vmas->items[*next].start != start)
		return NULL;
	swaps[*next].shared = starts_with(line + strcspn(line, "sp"), "s");
	return &swaps[*next];
}

struct vma_swap *swap_of_vmas(const struct vmas *vmas, uint64_t page_size)
{
	struct vma_swap *swaps = xzalloc(vmas->count, sizeof(*swaps));
	char *path = xformat("/proc/%d/smaps", vmas->tid), *line = NULL;
	FILE *file = fopen(path, "re");
	struct vma_swap *swap = NULL;
	size_t size, next = 0;
	uint64_t kib;

	while (file && getline(&line, &size, file) > 0) {
		/* The labels of a mapping's counts begin with capitals. */
		if (strchr("0123456789abcdef", line[0])) {
			swap = find_mapping(vmas, swaps, &next, line);
		} else if (swap && file_field(line, "Swap:", &kib)) {
			swap->pages = kib * 1024 / page_size;
		} else if (swap && file_field(line, "SwapPss:", &kib)) {
			swap->inherited = kib * 1024 / page_size != swap->pages;
		}
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	return swaps;
}

bool swap_backs(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == TMPFS_MAGIC;
}

struct value swap_of_file(int fd, uint64_t resident)
{
	struct stat file;
	uint64_t pages;

	if (fstat(fd, &file))
		return (struct value){};
	pages = (uint64_t)file.st_blocks * S_BLKSIZE / (uint64_t)getpagesize();
	return number_value(pages - MIN(pages, resident));
}
