/* SPDX-License-Identifier: GPL-2.0 */
/* A hold on pages, slab objects and accesses, whose totals must add up. */
#ifndef SELFTESTS_BOOKS_H
#define SELFTESTS_BOOKS_H

#include "access.h"

#define NR_COUNTED (MEMNODE_TRACKER_SLAB + 1)

struct books {
	struct sampling *sampling;
	/* Since the hold began. */
	struct account {
		int64_t allocated, freed, live, overwritten, no_row;
	} accounts[NR_COUNTED];
	int64_t samples;
};

/* The timer, slowly, or faults where there is none. */
struct source any_source(void);

void books_open(struct books *books);
/* Closes the window, and adds it to the accounts. */
void books_turn(struct books *books);
/* Whether allocations come to equal frees, live memory and declared misses. */
bool books_balance(struct books *books);
void books_close(struct books *books);

/* Whether memnodectl counts a known workload. It needs the exerciser. */
bool tool_works(void);

#endif
