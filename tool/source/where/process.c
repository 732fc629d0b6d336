// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the nodes of a process's pages: for whole mappings from numa_maps, and
 * for single pages from pagemap and move_pages().
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/sysfs.h"
#include "source/where/process.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

#define BATCH_PAGES 1024

/* The bits of an entry in /proc/PID/pagemap. */
#define ENTRY_PFN ((1ULL << 55) - 1)
#define ENTRY_EXCLUSIVE (1ULL << 56)
#define ENTRY_FILE (1ULL << 61)
#define ENTRY_SWAPPED (1ULL << 62)
#define ENTRY_PRESENT (1ULL << 63)

static void add_vma(struct vmas *vmas, char *line)
{
	struct proc_mapping mapping;

	if (!proc_maps_parse(line, &mapping))
		return;
	*array_push(vmas->items, vmas->count) = (struct vma){
		.start = mapping.start,
		.end = mapping.end,
		.name = xstrcopy(mapping.path[0] ? mapping.path : "[anon]"),
		.has_file = mapping.device,
	};
}

/* Blanks and equals signs in a file's name are escaped, so match no label. */
static void read_counts(struct vma *vma, const char *line, uint64_t page_size)
{
	uint64_t kib = 0, anonymous = 0, unit;

	file_field(line, " kernelpagesize_kB=", &kib);
	file_field(line, " anon=", &anonymous);
	unit = kib * 1024 / page_size;
	vma->counted = true;
	vma->anonymous_pages = anonymous * unit;
	vma->mapped_elsewhere = strstr(line, " mapmax=");

	while ((line = strstr(line, " N"))) {
		uint64_t node, pages;

		line += strlen(" N");
		if (parse_digits(&line, MAX_NODES - 1, &node) &&
		    *line++ == '=' && parse_digits(&line, UINT64_MAX, &pages))
			spread_add(&vma->mapped, (int)node, pages * unit);
	}
}

/* Both files are in the order of addresses. */
static int count_vmas(struct vmas *vmas, uint64_t page_size)
{
	char *text = file_read("/proc/%d/numa_maps", vmas->tid);
	size_t next = 0;

	if (!text)
		return errno;
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		uint64_t start = strtoull(line, NULL, 16);

		while (next < vmas->count && vmas->items[next].start < start)
			next++;
		if (next < vmas->count && vmas->items[next].start == start)
			read_counts(&vmas->items[next++], line, page_size);
	}
	free(text);
	return 0;
}

static int list_vmas(struct vmas *vmas, pid_t tid)
{
	char *text = file_read("/proc/%d/maps", tid);

	if (!text)
		return errno;
	vmas->tid = tid;
	for (char *rest = text; rest;)
		add_vma(vmas, strsep(&rest, "\n"));
	free(text);
	return 0;
}

static bool try_thread(void *context, pid_t tid)
{
	struct vmas *vmas = context;

	list_vmas(vmas, tid);
	return !vmas->count;
}

int vmas_read(pid_t pid, uint64_t page_size, struct vmas *vmas)
{
	int code = list_vmas(vmas, pid);

	if (!code && !vmas->count)
		proc_for_each_thread(pid, try_thread, vmas);
	return vmas->count ? count_vmas(vmas, page_size) : code;
}

void vmas_free(struct vmas *vmas)
{
	for (size_t i = 0; i < vmas->count; i++) {
		free(vmas->items[i].name);
		spread_free(&vmas->items[i].mapped);
	}
	free(vmas->items);
}

struct walker {
	const struct page_walk *walk;
	int pagemap;
	bool stopped;
	/* The memory block that was looked up last. */
	uint64_t block_bytes, block;
	int block_home;
};

/* Returns NO_NODE if the memory block straddles nodes. */
static int home_of_block(const struct topology *topology, uint64_t block)
{
	int home = NO_NODE, found = 0;

	for (size_t i = 0; i < topology->nr_nodes; i++) {
		char *link = xformat(
			SYSFS_ROOT "/devices/system/node/node%d/memory%" PRIu64,
			topology->nodes[i].id, block);

		if (!access(link, F_OK)) {
			home = topology->nodes[i].id;
			found++;
		}
		free(link);
	}
	return found == 1 ? home : NO_NODE;
}

static uint64_t read_block_bytes(void)
{
	char *text = file_read(SYSFS_ROOT
			       "/devices/system/memory/block_size_bytes");
	uint64_t bytes = text ? strtoull(text, NULL, 16) : 0;

	free(text);
	return bytes;
}

/* Some kernels' move_pages() overlooks pages that NUMA balancing has protected. */
static int home_of_frame(struct walker *walker, uint64_t pfn)
{
	uint64_t block;

	if (pfn && !walker->block_bytes)
		walker->block_bytes = read_block_bytes();
	if (!pfn || !walker->block_bytes)
		return NO_NODE;

	block = pfn * walker->walk->page_size / walker->block_bytes;
	if (block != walker->block)
		walker->block_home = home_of_block(walker->walk->topology,
						   block);
	walker->block = block;
	return walker->block_home;
}

/* @status is what move_pages() says of the page. */
static struct page_info describe_page(struct walker *walker, uint64_t address,
				      uint64_t entry, int status)
{
	struct page_info page = {
		.place = { PAGE_PRESENT, address, NO_NODE },
		.pfn = entry & ENTRY_PFN,
		.of_file = entry & ENTRY_FILE,
		.exclusive = entry & ENTRY_EXCLUSIVE,
	};

	if (!(entry & ENTRY_PRESENT))
		page.place.state = entry & ENTRY_SWAPPED ? PAGE_SWAPPED :
							   PAGE_ABSENT;
	else if (status == -EFAULT)
		page.place.state = PAGE_NO_HOME;
	else if (status < 0)
		page.place.home = home_of_frame(walker, page.pfn);
	else
		page.place.home = status;
	return page;
}

static int walk_batch(struct walker *walker, uint64_t start, size_t count)
{
	const struct page_walk *walk = walker->walk;
	unsigned long present[BATCH_PAGES];
	uint64_t entries[BATCH_PAGES] = {};
	int statuses[BATCH_PAGES] = {};
	size_t nr_present = 0;

	if (pread(walker->pagemap, entries, count * sizeof(*entries),
		  (off_t)(start / walk->page_size * sizeof(*entries))) < 0)
		return errno;
	for (size_t i = 0; i < count; i++) {
		if (entries[i] & ENTRY_PRESENT)
			present[nr_present++] = start + i * walk->page_size;
	}
	/* With no nodes to move them to, this only asks. */
	if (nr_present && syscall(SYS_move_pages, walk->tid, nr_present,
				  present, NULL, statuses, 0))
		return errno == EINVAL ? ESRCH : errno;

	for (size_t i = 0, asked = 0; i < count && !walker->stopped; i++) {
		int status = entries[i] & ENTRY_PRESENT ? statuses[asked++] : 0;
		struct page_info page =
			describe_page(walker, start + i * walk->page_size,
				      entries[i], status);

		walker->stopped = !walk->visit(&page, walk->context);
	}
	return 0;
}

int page_walk(const struct page_walk *walk, uint64_t start, uint64_t end)
{
	char *path = xformat("/proc/%d/pagemap", walk->tid);
	struct walker walker = {
		.walk = walk,
		.pagemap = open(path, O_RDONLY | O_CLOEXEC),
		.block = UINT64_MAX,
	};
	int code = walker.pagemap < 0 ? errno : 0;

	free(path);
	while (!code && start < end && !walker.stopped) {
		uint64_t left = (end - start) / walk->page_size;
		size_t count = left < BATCH_PAGES ? left : BATCH_PAGES;

		code = walk_batch(&walker, start, count);
		start += count * walk->page_size;
	}
	if (walker.pagemap >= 0)
		close(walker.pagemap);
	return code;
}
