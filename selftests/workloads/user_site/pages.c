// SPDX-License-Identifier: GPL-2.0
/* Touching this memory allocates its pages, and not even a page table more. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "job.h"

#define PAGES 100

void stage_prepare(struct job *job)
{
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
}

void stage_finish(const struct job *job)
{
	printf("%d %d %d %s %s\n", getpid(), PAGES, job->line, job->file,
	       job->function);
}
