/* SPDX-License-Identifier: GPL-2.0 */
/* A program that touches fresh pages in many ways, and says where it did. */
#ifndef MEMNODE_USER_SITE_JOB_H
#define MEMNODE_USER_SITE_JOB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct job {
	char *memory;
	size_t size;
	size_t page_size;
	int input; /* a descriptor to read() into the memory */

	/* What memnode should say, filled in by the code that touches. */
	const char *function;
	const char *file;
	int line;
};

/* The barriers keep the stores before the touch, and forbid a tail call. */
#define TOUCH_AS(job, name, statement)               \
	do {                                         \
		(job)->function = (name);            \
		(job)->file = __FILE__;              \
		(job)->line = __LINE__;              \
		__asm__ volatile("" : : : "memory"); \
		statement;                           \
		__asm__ volatile("" : : : "memory"); \
	} while (0)

#define TOUCH(job, statement) TOUCH_AS(job, __func__, statement)

/* Linked with one of two stages: real pages, or a trap at the first touch. */
void stage_prepare(struct job *job);
void stage_finish(const struct job *job);

void touch_in_library(struct job *job);
void touch_in_method(struct job *job);
void touch_in_template(struct job *job);

#ifdef __cplusplus
}
#endif

#endif
