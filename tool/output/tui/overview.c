// SPDX-License-Identifier: GPL-2.0
/*
 * The heat maps, with the totals beside them. With less room, one of two maps
 * goes first, then the quietest nodes, and at last all but a line of totals.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/text/parts.h"
#include "output/tui/terminal.h"
#include "output/tui/tui.h"
#include "util/alloc.h"
#include "util/macros.h"

#define MARGIN 5 /* for the lines' nodes */
#define MAP_GAP 3
#define HEADINGS 2
#define LEAST_CELL 6
#define WIDEST_CELL 10
#define LEAST_MAP (MARGIN + 2 * LEAST_CELL)

#define LABEL_WIDTH 11
#define RATE_WIDTH 8
#define SHARE_WIDTH 7
#define TOTALS_WIDTH (LABEL_WIDTH + RATE_WIDTH + SHARE_WIDTH)
#define MOST_TOTALS 5

/* No cell is hot at a lower rate, so that an idle machine looks cool. */
#define LEAST_SCALE 1000

struct map {
	const char *title, *corner;
	const uint64_t *counts; /* row-major, indexed by the axis */
	bool cpu_lines, cpu_columns; /* they are nodes of CPUs, not of memory */
};

struct total {
	const char *label;
	uint64_t count;
	uint64_t
		whole; /* if set, @count is the part of this that crosses nodes */
};

struct overview {
	const struct report *report;
	struct map maps[NR_MATRICES];
	size_t nr_maps;
	uint64_t *moves; /* the counts of their map */
	struct total totals[MOST_TOTALS];
	size_t nr_totals;

	size_t *nodes; /* those that are shown, as indexes into the axis */
	int nr_nodes;
	int cell_width;
};

static void add_total(struct overview *overview, const char *label,
		      uint64_t count, uint64_t whole)
{
	overview->totals[overview->nr_totals++] = (struct total){ label, count,
								  whole };
}

static void add_map(struct overview *overview, struct map map)
{
	overview->maps[overview->nr_maps++] = map;
}

static void add_moves(struct overview *overview, const struct groups *moves)
{
	const struct axis *axis = &overview->report->axis;
	uint64_t within_node = 0;

	overview->moves = xzalloc(axis->count * axis->count, sizeof(uint64_t));
	for (size_t i = 0; i < moves->count; i++) {
		const struct row *row = moves->items[i].row;

		if (row_is_local_move(row)) {
			within_node += moves->items[i].amount.count;
			continue;
		}
		overview->moves[axis->index[row->home] * axis->count +
				axis->index[row->to_node]] +=
			moves->items[i].amount.count;
	}
	add_map(overview, (struct map){ "Moves/s to", "from", overview->moves,
					false, false });
	add_total(overview, "Moved", moves->total - within_node, 0);
	if (moves->by.needs & MEMNODE_KEY_MOVE_CAUSE)
		add_total(overview, "In a node", within_node, 0);
}

static void add_figures(struct overview *overview, const struct tui *tui)
{
	const struct section *section = tui_section(tui);
	const struct summary *summary = &section->summary;
	const struct access_summary *samples = &summary->access;
	const uint64_t *homes = summary->matrices[MATRIX_HOME];

	if (tui->view == VIEW_MOVES) {
		add_moves(overview, &tui->groups);
	} else if (tui->view == VIEW_ACCESS) {
		add_map(overview, (struct map){ "Samples/s by home", "CPU",
						homes, true, false });
		add_total(overview, "Samples", samples->all.count, 0);
		add_total(overview, " remote", samples->remote.count,
			  samples->all.count);
	} else {
		add_map(overview,
			(struct map){ "Frees/s on node", "alloc",
				      summary->matrices[MATRIX_FREE_NODE], true,
				      true });
		add_map(overview, (struct map){ "Allocs/s by home", "alloc",
						homes, true, false });
		add_total(overview, "Freed", summary->freed.count, 0);
		add_total(overview, " cross-node", summary->cross_node.count,
			  summary->freed.count);
		add_total(overview, "Allocated", summary->allocated.count, 0);
		add_total(overview, " remote", summary->remote.count,
			  summary->allocated.count);
	}
	add_total(overview, "Missed", section_total_missed(section), 0);
}

static int busiest_first(const void *first, const void *second, void *data)
{
	const size_t *a = first, *b = second;
	const uint64_t *loads = data;

	return COMPARE(loads[*b], loads[*a]) ?: COMPARE(*a, *b);
}

static int rising(const void *first, const void *second)
{
	const size_t *a = first, *b = second;

	return COMPARE(*a, *b);
}

/* Picks the nodes with the most traffic to and from the others. */
static void choose_nodes(struct overview *overview)
{
	size_t count = overview->report->axis.count;
	uint64_t *loads = xzalloc(count, sizeof(*loads));

	overview->nodes = xzalloc(count, sizeof(*overview->nodes));
	for (size_t i = 0; i < count; i++) {
		overview->nodes[i] = i;
		for (size_t k = 0; k < count * overview->nr_maps; k++) {
			const uint64_t *cells =
				overview->maps[k / count].counts;
			size_t other = k % count;

			if (other != i)
				loads[i] += cells[i * count + other] +
					    cells[other * count + i];
		}
	}
	qsort_r(overview->nodes, count, sizeof(size_t), busiest_first, loads);
	qsort(overview->nodes, (size_t)overview->nr_nodes, sizeof(size_t),
	      rising);
	free(loads);
}

static enum style heat_style(uint64_t rate, uint64_t scale, bool crosses)
{
	int heat = (rate >= scale / 20) + (rate >= scale / 5) +
		   (rate >= scale / 2);

	return (crosses ? STYLE_CROSS_CELL : STYLE_LOCAL_CELL) + heat;
}

static bool can_have(const struct report *report, bool of_cpus, size_t index)
{
	const struct topology *topology = &report->snapshot->topology;
	int id = report->axis.ids[index];

	return of_cpus ? !topology_lacks_cpus(topology, id) :
			 !topology_lacks_memory(topology, id);
}

static uint64_t scale_of(const struct report *report, const struct map *map)
{
	uint64_t most = 0;

	for (size_t i = 0; i < report->axis.count * report->axis.count; i++)
		most = MAX(most, map->counts[i]);
	return MAX(per_second(most, report_window(report)), LEAST_SCALE);
}

/* Wide cells have a space after the figure. */
static void put_cell(const struct overview *overview, int y, int x,
		     enum style style, const char *text)
{
	int width = overview->cell_width;

	terminal_fill(y, x, width, style);
	terminal_right(y, x, width - (width > LEAST_CELL), style, text);
}

static void draw_map_line(const struct overview *overview,
			  const struct map *map, size_t line, int y, int x)
{
	const struct report *report = overview->report;
	uint64_t scale = scale_of(report, map);
	/* Remote memory is not marked for a node that has none of its own. */
	bool has_choice = map->cpu_columns || can_have(report, false, line);

	terminal_right(y, x, MARGIN - 1, STYLE_BOLD,
		       format_plain((uint64_t)report->axis.ids[line]).text);
	x += MARGIN;
	for (int i = 0; i < overview->nr_nodes; i++) {
		size_t column = overview->nodes[i];
		uint64_t count =
			map->counts[line * report->axis.count + column];
		bool possible = can_have(report, map->cpu_lines, line) &&
				can_have(report, map->cpu_columns, column);

		if (count)
			put_cell(overview, y, x,
				 heat_style(per_second(count,
						       report_window(report)),
					    scale,
					    has_choice && line != column),
				 format_short_rate(count, report_window(report))
					 .text);
		else
			put_cell(overview, y, x, STYLE_EMPTY_CELL,
				 possible ? "0" : "-");
		x += overview->cell_width;
	}
}

static int map_width(const struct overview *overview)
{
	return MARGIN + overview->nr_nodes * overview->cell_width;
}

static void draw_map(const struct overview *overview, const struct map *map,
		     int y, int x)
{
	const struct axis *axis = &overview->report->axis;
	char *title = xstrcopy(map->title);

	if ((size_t)overview->nr_nodes < axis->count)
		xappend(&title, ", ", "%d of %zu nodes", overview->nr_nodes,
			axis->count);
	terminal_put(y, x + MARGIN, STYLE_BOLD, title);
	free(title);

	terminal_right(y + 1, x, MARGIN, STYLE_DIM, map->corner);
	for (int i = 0; i < overview->nr_nodes; i++) {
		size_t index = overview->nodes[i];

		put_cell(overview, y + 1, x + MARGIN + i * overview->cell_width,
			 STYLE_BOLD,
			 format_plain((uint64_t)axis->ids[index]).text);
		draw_map_line(overview, map, index, y + HEADINGS + i, x);
	}
}

static enum style total_style(const struct total *total)
{
	return total->whole && total->count ? STYLE_CROSSING : STYLE_PLAIN;
}

static void draw_totals(const struct overview *overview, int y, int x)
{
	for (size_t i = 0; i < overview->nr_totals; i++, y++) {
		const struct total *total = &overview->totals[i];
		char *rate = xformat(
			"%s/s",
			format_short_rate(total->count,
					  report_window(overview->report))
				.text);

		terminal_put(y, x, STYLE_PLAIN, total->label);
		terminal_right(y, x + LABEL_WIDTH, RATE_WIDTH,
			       total_style(total), rate);
		if (total->whole)
			terminal_right(
				y, x + LABEL_WIDTH + RATE_WIDTH, SHARE_WIDTH,
				total_style(total),
				format_share(total->count, total->whole).text);
		free(rate);
	}
}

/* Parts are given as their shares. What does not fit whole is left out. */
static void draw_totals_line(const struct overview *overview, int y)
{
	int x = 1;

	for (size_t i = 0; i < overview->nr_totals; i++) {
		const struct total *total = &overview->totals[i];
		bool is_part = total->label[0] == ' ';
		struct figure figure =
			is_part ? format_share(total->count, total->whole) :
				  format_short_rate(total->count,
						    report_window(
							    overview->report));
		char *text = xformat("%s %s%s", total->label + is_part,
				     figure.text, is_part ? "" : "/s");

		if (x + (int)strlen(text) <= terminal_width())
			terminal_put(y, x, total_style(total), text);
		x += (int)strlen(text) + GAP;
		free(text);
	}
}

/* Returns whether a map of two nodes or more fits in @width and @height. */
static bool arrange(struct overview *overview, struct tui *tui, int width,
		    int height)
{
	int nodes = (int)overview->report->axis.count, maps;

	tui->maps_take_turns = overview->nr_maps > 1 &&
			       2 * (MARGIN + nodes * LEAST_CELL) + MAP_GAP >
				       width;
	if (tui->maps_take_turns) {
		overview->maps[0] = overview->maps[tui->map == MAP_SECOND];
		overview->nr_maps = 1;
	}
	maps = (int)overview->nr_maps;
	width = (width - (maps - 1) * MAP_GAP) / maps - MARGIN;

	nodes = MIN(MIN(nodes, height - HEADINGS), width / LEAST_CELL);
	if (nodes < 2 || tui->map == MAP_HIDDEN)
		return false;
	overview->nr_nodes = nodes;
	overview->cell_width = MIN(MAX((width - MAP_GAP) / nodes, LEAST_CELL),
				   WIDEST_CELL);
	return true;
}

static int draw_maps(struct overview *overview, int y, bool with_totals)
{
	int x = overview->cell_width > LEAST_CELL;
	int height = HEADINGS + overview->nr_nodes;

	choose_nodes(overview);
	for (size_t i = 0; i < overview->nr_maps; i++) {
		draw_map(overview, &overview->maps[i], y, x);
		x += map_width(overview) + MAP_GAP;
	}
	if (!with_totals) {
		draw_totals_line(overview, y + height);
		return height + 1;
	}
	draw_totals(overview, y, MIN(x, terminal_width() - TOTALS_WIDTH));
	return MAX(height, (int)overview->nr_totals);
}

int draw_overview(struct tui *tui, struct band band)
{
	struct overview overview = { .report = tui->report };
	int beside = tui->width - TOTALS_WIDTH - 1, used = 1;
	bool with_totals = beside >= 2 * LEAST_MAP &&
			   band.height >= MOST_TOTALS;

	if (tui_section(tui)->unavailable)
		return 0;
	add_figures(&overview, tui);
	if (arrange(&overview, tui, with_totals ? beside : tui->width,
		    band.height - !with_totals)) {
		/* Blank lines around it, if there are some to spare. */
		int pad = band.height >=
			  MAX(HEADINGS + overview.nr_nodes + 1, MOST_TOTALS) +
				  4;

		used = draw_maps(&overview, band.y + pad, with_totals) +
		       2 * pad;
	} else {
		draw_totals_line(&overview, band.y);
	}
	free(overview.nodes);
	free(overview.moves);
	return used;
}
