// SPDX-License-Identifier: GPL-2.0
#include "job.h"

/* Once stripped, this must not take the name of its exported neighbour. */
static void touch_in_private(struct job *job);

void touch_in_library(struct job *job)
{
	for (size_t at = 0; at < job->size; at += job->page_size)
		TOUCH(job, job->memory[at] = 1);
}

static void touch_in_private(struct job *job)
{
	for (size_t at = 0; at < job->size; at += job->page_size)
		TOUCH(job, job->memory[at] = 2);
}

void (*const library_public)(struct job *job) = touch_in_library;
void (*const library_private)(struct job *job) = touch_in_private;
