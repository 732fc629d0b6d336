// SPDX-License-Identifier: GPL-2.0
/* The answer of "where", as text. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "output/text/parts.h"
#include "output/text/text.h"
#include "util/alloc.h"

/* With more, the nodes share one column that can move under the row. */
#define MAX_NODE_COLUMNS 4

static struct figure format_home(int home)
{
	return home == NO_NODE ? (struct figure){ "?" } :
				 format_plain((uint64_t)home);
}

static void print_page(const struct screen *screen,
		       const struct page_place *page)
{
	static const char *const states[] = {
		[PAGE_PRESENT] =
			"is present, on a node that this kernel does not tell",
		[PAGE_ABSENT] =
			"is not in the process's page tables; a file or segment may hold it all the same",
		[PAGE_SWAPPED] = "is swapped out, or being moved",
		[PAGE_NO_HOME] =
			"is the shared zero page or device memory, and has no node of its own",
	};

	if (page->home != NO_NODE)
		screen_paragraph(screen, INDENT, INDENT,
				 "The page at 0x%" PRIx64
				 " is on node %d. Its mapping:",
				 page->address, page->home);
	else
		screen_paragraph(screen, INDENT, INDENT,
				 "The page at 0x%" PRIx64 " %s. Its mapping:",
				 page->address, states[page->state]);
}

static char *list_shares(const struct spread *spread)
{
	char *list = NULL;

	for (size_t i = 0; i < spread->count; i++)
		xappend(&list, " ", "%s:%s",
			format_home(spread->shares[i].node).text,
			format_count(spread->shares[i].amount).text);
	return list;
}

static char *describe_holding(const struct holding *holding, bool by_address)
{
	char *text = NULL;

	if (holding->pid && !by_address)
		xappend(&text, " ", "%d %s", holding->pid, holding->comm ?: "");
	if (holding->name)
		xappend(&text, " ", "%s", holding->name);
	return text;
}

static bool may_have_swap(struct value swapped)
{
	return swapped.number || !swapped.type;
}

static void add_row(struct table *table, const struct topology *topology,
		    const struct holding *holding, bool with_swap)
{
	const struct spread *spread = &holding->spread;

	table_row(table);
	table_cell(table, format_count(spread_total(spread)).text);
	if (topology->nr_nodes > MAX_NODE_COLUMNS)
		table_take_cell(table, list_shares(spread));
	else
		for (size_t i = 0; i < topology->nr_nodes; i++)
			table_cell(table,
				   format_count(
					   spread_on(spread,
						     topology->nodes[i].id))
					   .text);
	if (with_swap)
		table_cell(table,
			   holding->swapped.type ?
				   format_count(holding->swapped.number).text :
				   NULL);
	table_cell(table, holding_kind_name(holding->kind));
	if (holding->end)
		table_take_cell(table, xformat("%" PRIx64, holding->start));
	table_take_cell(table, describe_holding(holding, holding->end));
}

static void add_columns(struct table *table, const struct topology *topology,
			bool by_address, bool with_swap)
{
	table_column(table, "PAGES", COLUMN_RIGHT);
	if (topology->nr_nodes > MAX_NODE_COLUMNS)
		table_column(table, "NODE:PAGES", COLUMN_FOLD);
	else
		for (size_t i = 0; i < topology->nr_nodes; i++)
			table_column(table,
				     figure_of("NODE %d", topology->nodes[i].id)
					     .text,
				     COLUMN_RIGHT);
	if (with_swap)
		table_column(table, "SWAPPED", COLUMN_RIGHT);
	table_column(table, "KIND", 0);
	if (by_address)
		table_column(table, "ADDRESS", COLUMN_FOLD);
	table_column(table, by_address ? "MAPPING" : "PROCESS OR FILE",
		     COLUMN_SHORTEN | COLUMN_FOLD);
}

/* Mappings with no pages are left out, unless one was asked for. */
static void print_holdings(const struct screen *screen,
			   const struct topology *topology,
			   const struct residency *residency)
{
	bool with_swap = may_have_swap(residency_swapped(residency));
	struct table *table = table_new();

	add_columns(table, topology, residency->holdings->end, with_swap);
	for (size_t i = 0; i < residency->nr_holdings; i++) {
		const struct holding *holding = &residency->holdings[i];

		if (holding->spread.count || holding->swapped.number ||
		    residency->page.state)
			add_row(table, topology, holding, with_swap);
	}
	table_print(table, screen);
	screen_newline(screen);
}

static void add_sum(struct table *table, const char *name, uint64_t pages,
		    uint64_t total, uint64_t page_size)
{
	table_row(table);
	table_cell(table, name);
	table_cell(table, format_count(pages).text);
	table_cell(table, format_bytes(pages * page_size).text);
	table_cell(table, total ? format_share(pages, total).text : NULL);
}

static void print_total(const struct screen *screen,
			const struct residency *residency)
{
	struct spread spread = residency_total(residency);
	struct value swapped = residency_swapped(residency);
	uint64_t total = spread_total(&spread);
	struct table *table = table_new();

	table_column(table, "NODE", COLUMN_RIGHT);
	table_column(table, "PAGES", COLUMN_RIGHT);
	table_column(table, "SIZE", COLUMN_RIGHT | COLUMN_SPARE);
	table_column(table, "SHARE", COLUMN_RIGHT | COLUMN_SPARE);
	for (size_t i = 0; i < spread.count; i++)
		add_sum(table, format_home(spread.shares[i].node).text,
			spread.shares[i].amount, total, residency->page_size);
	add_sum(table, "all", total, total, residency->page_size);
	if (swapped.number)
		add_sum(table, "swap", swapped.number, 0, residency->page_size);
	table_print(table, screen);
	if (!swapped.type)
		screen_paragraph(
			screen, INDENT, INDENT,
			"Swap is unavailable for a file that is given by its id; give its path, or a process.");
	spread_free(&spread);
}

static void print_id(const struct screen *screen, const struct inode_id *file)
{
	screen_paragraph(screen, INDENT, INDENT,
			 "The file's id is %u:%u:%" PRIu64 ":%" PRIu32 ".",
			 major(file->device), minor(file->device), file->inode,
			 file->generation);
}

void text_where(const struct screen *screen, const struct topology *topology,
		const struct residency *residency)
{
	const struct holding *first = residency->holdings;
	bool is_file = residency->nr_holdings == 1 &&
		       first->kind == HOLDING_FILE;
	char *title = xformat("Pages of %s", residency->target);

	screen_title(screen, title);
	free(title);
	if (residency->page.state)
		print_page(screen, &residency->page);
	if (!first)
		screen_paragraph(screen, INDENT, INDENT,
				 "Nothing there has pages.");
	else if (!is_file || first->end)
		print_holdings(screen, topology, residency);
	print_total(screen, residency);
	if (is_file)
		print_id(screen, &first->file);
	text_warnings(screen, &residency->warnings, INDENT);
}
