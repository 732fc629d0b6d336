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
#include <sys/param.h>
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
		.accessible = mapping.readable || mapping.writable ||
			      mapping.executable,
		.writable = mapping.writable,
		.shared = mapping.shared,
		.device = mapping.device,
		.inode = mapping.inode,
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
	vma->hugetlb_size = unit > 1 ? kib * 1024 : 0;
	vma->policy = strchr(line, ' ') ? strchr(line, ' ') + 1 : NULL;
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
int vmas_count(struct vmas *vmas, uint64_t page_size)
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
	vmas->numa_maps = text;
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

int vmas_list(pid_t pid, struct vmas *vmas)
{
	int code = list_vmas(vmas, pid);

	if (!code && !vmas->count)
		proc_for_each_thread(pid, try_thread, vmas);
	return code;
}

int vmas_read(pid_t pid, uint64_t page_size, struct vmas *vmas)
{
	int code = vmas_list(pid, vmas);

	return vmas->count ? vmas_count(vmas, page_size) : code;
}

void vmas_free(struct vmas *vmas)
{
	for (size_t i = 0; i < vmas->count; i++) {
		free(vmas->items[i].name);
		spread_free(&vmas->items[i].mapped);
	}
	free(vmas->items);
	free(vmas->numa_maps);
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

/* Reads the entries of pagemap, with one call for each run of adjacent pages. */
static int read_entries(const struct walker *walker, const uint64_t *addresses,
			uint64_t *entries, size_t count)
{
	const uint64_t page_size = walker->walk->page_size;

	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count &&
		       addresses[end] == addresses[end - 1] + page_size)
			end++;
		if (pread(walker->pagemap, &entries[first],
			  (end - first) * sizeof(*entries),
			  (off_t)(addresses[first] / page_size *
				  sizeof(*entries))) < 0)
			return errno;
	}
	return 0;
}

static int walk_batch(struct walker *walker, const uint64_t *addresses,
		      size_t count)
{
	const struct page_walk *walk = walker->walk;
	unsigned long present[BATCH_PAGES];
	uint64_t entries[BATCH_PAGES] = {};
	int statuses[BATCH_PAGES] = {};
	int code = read_entries(walker, addresses, entries, count);
	size_t nr_present = 0;

	if (code)
		return code;
	for (size_t i = 0; i < count; i++) {
		if (entries[i] & ENTRY_PRESENT)
			present[nr_present++] = addresses[i];
	}
	/* With no nodes to move them to, this only asks. */
	if (nr_present && syscall(SYS_move_pages, walk->tid, nr_present,
				  present, NULL, statuses, 0))
		return errno == EINVAL ? ESRCH : errno;

	for (size_t i = 0, asked = 0; i < count && !walker->stopped; i++) {
		int status = entries[i] & ENTRY_PRESENT ? statuses[asked++] : 0;
		struct page_info page = describe_page(walker, addresses[i],
						      entries[i], status);

		walker->stopped = !walk->visit(&page, walk->context);
	}
	return 0;
}

static int walker_open(struct walker *walker, const struct page_walk *walk)
{
	char *path = xformat("/proc/%d/pagemap", walk->tid);
	int code;

	*walker = (struct walker){
		.walk = walk,
		.pagemap = open(path, O_RDONLY | O_CLOEXEC),
		.block = UINT64_MAX,
	};
	code = walker->pagemap < 0 ? errno : 0;
	free(path);
	return code;
}

int page_walk(const struct page_walk *walk, uint64_t start, uint64_t end)
{
	uint64_t addresses[BATCH_PAGES];
	struct walker walker;
	int code = walker_open(&walker, walk);

	if (code)
		return code;
	while (!code && start < end && !walker.stopped) {
		size_t count = 0;

		for (; start < end && count < BATCH_PAGES;
		     start += walk->page_size)
			addresses[count++] = start;
		code = walk_batch(&walker, addresses, count);
	}
	close(walker.pagemap);
	return code;
}

int page_walk_at(const struct page_walk *walk, const uint64_t *addresses,
		 size_t count)
{
	struct walker walker;
	int code = walker_open(&walker, walk);

	if (code)
		return code;
	for (size_t done = 0; !code && done < count && !walker.stopped;
	     done += BATCH_PAGES)
		code = walk_batch(&walker, addresses + done,
				  MIN(count - done, BATCH_PAGES));
	close(walker.pagemap);
	return code;
}
