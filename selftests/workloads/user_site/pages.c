// SPDX-License-Identifier: GPL-2.0
/* Touching this memory allocates its pages, and not even a page table more. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "job.h"

#define PAGES 100

/* Pages of a file in tmpfs outlast an exec. */
static void keep_in_file(const struct job *job, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0 || unsetenv("KEEP") ||
	    mmap(job->memory, job->size, PROT_READ | PROT_WRITE,
		 MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
		err(1, "%s", path);
}

void stage_prepare(struct job *job)
{
	const char *kept = getenv("KEEP");
	size_t page_size = getpagesize();
	size_t table_span = page_size / sizeof(uint64_t) * page_size;
	char *memory = mmap(NULL, 2 * table_span, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, 2 * table_span, MADV_NOHUGEPAGE);
	memory += -(uintptr_t)memory % table_span;
	memory[0] = 1;

	job->memory = memory + page_size;
	job->size = PAGES * page_size;
	job->page_size = page_size;
	job->input = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	if (kept)
		keep_in_file(job, kept);
}

void stage_finish(const struct job *job)
{
	printf("%d %d %d %s %s\n", getpid(), PAGES, job->line, job->file,
	       job->function);
}
