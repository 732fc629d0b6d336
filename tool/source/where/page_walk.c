// SPDX-License-Identifier: GPL-2.0
#include "source/where/page_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/sysfs.h"
#include "util/alloc.h"
#include "util/file.h"

#define BATCH_PAGES 1024

/* The bits of an entry in /proc/PID/pagemap. */
#define ENTRY_PFN ((1ULL << 55) - 1)
#define ENTRY_EXCLUSIVE (1ULL << 56)
#define ENTRY_FILE (1ULL << 61)
#define ENTRY_SWAPPED (1ULL << 62)
#define ENTRY_PRESENT (1ULL << 63)

struct walker {
	const struct page_walk *walk;
	int pagemap;
	bool stopped;
	/* The memory block that was looked up last. */
	uint64_t block_bytes, block;
	int block_home;
};

/* A block that straddles nodes tells nothing. */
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
static struct page_facts facts_of(struct walker *walker, uint64_t address,
				  uint64_t entry, int status)
{
	struct page_facts page = {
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
		struct page_facts page = facts_of(walker,
						  start + i * walk->page_size,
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
