// SPDX-License-Identifier: GPL-2.0
/* Page faults as samples, which are exact. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "lib/access.h"
#include "lib/harness.h"
#include "lib/memory.h"
#include "lib/placed.h"

#define MAJOR MEMNODE_ACCESS_F_MAJOR_FAULT
#define FEW_PAGES 32

static struct rusage usage(void)
{
	struct rusage now;

	MUST(getrusage(RUSAGE_THREAD, &now));
	return now;
}

TEST(each_first_touch_is_one_sample)
{
	struct sampling *s = SAMPLING(fault_source(), .keys = MEMNODE_KEY_PAGE,
				      .pid = getpid());
	char *pages = pages_at_home(FEW_PAGES, far_node);

	touch_pages(pages, FEW_PAGES);
	sampling_next(s);
	for (int i = 0; i < FEW_PAGES; i++) {
		char *page = pages + i * page_bytes();

		EXPECT_EQ(1,
			  SAMPLES(s, AT(page), .not_flags = MAJOR,
				  .pfn = IS(pfn_of(page)), .home = IS(far_node),
				  .cpu_node = IS(near_node)));
	}
	sampling_end(s);
}

/* The test's other faults are at other instructions. */
TEST(many_faults_at_one_instruction)
{
	const int64_t count = scaled(4000, 100000);
	struct sampling *s = SAMPLING(fault_source(), .keys = MEMNODE_KEY_CODE,
				      .pid = getpid());
	int64_t most = 0;

	pages_at_home(count, far_node);
	sampling_next(s);
	for_each_access(row, s) most = row->count > most ? row->count : most;
	EXPECT_EQ(count, most);
	sampling_end(s);
}

TEST(major_faults_are_marked)
{
	const size_t bytes = FEW_PAGES * page_bytes();
	int fd = (int)MUST(open(installed_path("memnode.ko"), O_RDONLY));
	const volatile char *file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE,
					 fd, 0);
	struct sampling *s = SAMPLING(fault_source(), .keys = MEMNODE_KEY_PAGE,
				      .pid = getpid());
	int64_t major;

	/* Without read-ahead, and with the file's pages out of the cache. */
	MUST(madvise((void *)file, bytes, MADV_RANDOM));
	fdatasync(fd);
	drain_lru_batches();
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	major = -usage().ru_majflt;
	for (size_t at = 0; at < bytes; at += page_bytes())
		(void)file[at];
	major += usage().ru_majflt;
	NEED(major, "needs to be installed on a disk");

	sampling_next(s);
	EXPECT_EQ(major, SAMPLES(s, .from = (void *)file, .bytes = bytes,
				 .flags = MAJOR));
	sampling_end(s);
}

MAIN_WITHOUT_BALANCING("memnode")
