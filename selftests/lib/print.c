// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "print.h"
#include "util.h"

static void print_number(const char *label, int64_t number)
{
	if (number != ABSENT)
		printf(" %s=%" PRId64, label, number);
}

static void print_string(const char *label, const char *string)
{
	if (string)
		printf(" %s=%s", label, string);
}

/* The allocator's frames are in brackets. */
static void print_stack(const char *label, const struct frame *stack)
{
	if (stack)
		printf(" %s:", label);
	for (; stack; stack = stack->parent)
		printf(stack->flags & MEMNODE_FRAME_F_ALLOCATOR ? " [%s]" :
								  " %s",
		       stack->name ? stack->name : "?");
}

static void print_origin(const struct origin *origin)
{
	print_number("origin_flags", origin->flags);
	print_number("context", origin->context);
	print_number("reason", origin->reason);
	print_number("order", origin->order);
	print_string("gfp", origin->gfp);
	print_string("migratetype", origin->migratetype);
	if (origin->cache)
		print_string("cache", origin->cache->name);
	if (origin->owner) {
		print_number("pid", origin->owner->pid);
		print_number("tid", origin->owner->tid);
	}
	print_stack("stack", origin->stack);
}

void print_row(const struct row *row)
{
	static const char *const kinds[] = { "alloc", "free", "live", "move" };

	printf("# %s %" PRIu64 " %s",
	       row->kind < ARRAY_SIZE(kinds) ? kinds[row->kind] : "?",
	       row->counters.count,
	       row->tracker == MEMNODE_TRACKER_PAGES ? "pages" : "objects");
	print_number("flags", row->flags);
	print_number("home", row->home);
	print_number("alloc_node", row->alloc_node);
	print_number("free_node", row->free_node);
	print_number("to_node", row->to_node);
	print_number("free_context", row->free_context);
	if (row->free_owner)
		print_number("free_pid", row->free_owner->pid);
	if (row->origin)
		print_origin(row->origin);
	print_stack("free_stack", row->free_stack);
	putchar('\n');
	fflush(stdout);
}

void print_window(const struct session *session)
{
	note("a window of %zu rows", session->nr_rows);
	for_each_row(row, session)
		print_row(row);
	for (size_t i = 0; i < session->closed.nr_causes; i++) {
		const struct cause *cause = &session->closed.causes[i];

		if (cause->count)
			note("tracker %u has missed %" PRIu64 ": %s",
			     cause->tracker, cause->count, cause->name);
	}
}
