// SPDX-License-Identifier: GPL-2.0
/*
 * standing_totals [SITE]
 *
 * Adds up the standing hold's rows without memnodectl, and prints JSON. "known"
 * is what SITE allocated, by default the exerciser's pages.
 */
#include <inttypes.h>
#include <stdio.h>

#include "lib/batch.h"
#include "lib/query.h"

static size_t count_rows(const struct session *s, enum memnode_tracker tracker,
			 const char *site)
{
	size_t count = 0;

	for_each_row(row, s)
		count += row->tracker == tracker &&
			 row->kind == MEMNODE_ROW_ALLOC &&
			 row_matches(row, &(struct filter){ .site = site });
	return count;
}

static void print_totals(const struct session *s, enum memnode_tracker tracker,
			 const char *site)
{
	printf("{\"allocated\":%" PRId64 ",\"overflowed\":%" PRId64,
	       COUNT(s, tracker, ALLOC, ANY),
	       COUNT(s, tracker, ALLOC, .flags = MEMNODE_ROW_F_OVERFLOW));
	printf(",\"known\":{\"allocated\":%" PRId64 ",\"freed\":%" PRId64
	       "},\"known_rows\":%zu}",
	       COUNT(s, tracker, ALLOC, .site = site),
	       COUNT(s, tracker, FREE, .site = site),
	       count_rows(s, tracker, site));
}

int main(int argc, char **argv)
{
	const char *site = argc > 1 ? argv[1] : PAGE_SITE;
	struct session *s = session_new();

	s->client.standing = true;
	session_next_all_live(s);
	printf("{\"pages\":");
	print_totals(s, MEMNODE_TRACKER_PAGES, site);
	printf(",\"slab\":");
	print_totals(s, MEMNODE_TRACKER_SLAB, site);
	printf("}\n");
	return 0;
}
