// SPDX-License-Identifier: GPL-2.0
/*
 * The node-by-node matrices. They stand side by side if they fit, or else one
 * under the other. One that is too wide even with shortened numbers is cut into
 * panels.
 */
#include <string.h>
#include <sys/param.h>

#include "output/text/parts.h"

#define CORNER "alloc node"
#define MARGIN (INDENT + sizeof(CORNER) - 1)
#define PANEL_GAP 2
#define LEAST_CELL 3

/* With more nodes than this, the rows say it better. */
#define MOST_CROSSING_NODES 8

static const char *const titles[NR_MATRICES] = {
	[MATRIX_FREE_NODE] = "freed on node",
	[MATRIX_HOME] = "home node",
};

struct canvas {
	const struct screen *screen;
	const struct report *report;
	const struct summary *summary;
	const struct axis *nodes; /* those to show; it has no index */
	bool shortened;
	const char *corner; /* no longer than CORNER */
};

/* Some columns of one matrix, as indexes into the canvas's nodes. */
struct panel {
	enum matrix_kind kind;
	size_t first, count;
	size_t cell_width; /* with the gap before it */
};

static uint64_t count_at(const struct canvas *canvas, enum matrix_kind kind,
			 int alloc_node, int node)
{
	return *matrix_cell(canvas->summary, &canvas->report->axis, kind,
			    alloc_node, node);
}

static struct figure format_cell(const struct canvas *canvas,
				 enum matrix_kind kind, int alloc_node,
				 int node)
{
	const struct topology *topology = &canvas->report->snapshot->topology;
	uint64_t count = count_at(canvas, kind, alloc_node, node);

	if (!count &&
	    (topology_lacks_cpus(topology, alloc_node) ||
	     (kind == MATRIX_HOME ? topology_lacks_memory(topology, node) :
				    topology_lacks_cpus(topology, node))))
		return (struct figure){ "-" };
	return canvas->shortened ? format_short(count) : format_count(count);
}

static struct panel whole_matrix(const struct canvas *canvas,
				 enum matrix_kind kind)
{
	const struct axis *axis = canvas->nodes;
	size_t widest = LEAST_CELL;

	for (size_t i = 0; i < axis->count * axis->count; i++) {
		uint64_t count = count_at(canvas, kind,
					  axis->ids[i / axis->count],
					  axis->ids[i % axis->count]);
		struct figure text = canvas->shortened ? format_short(count) :
							 format_count(count);

		widest = MAX(widest, strlen(text.text));
	}
	return (struct panel){ kind, 0, axis->count, GAP + widest };
}

static size_t panel_width(const struct panel *panel)
{
	size_t cells = panel->count * panel->cell_width;
	size_t title = GAP + strlen(titles[panel->kind]);

	return MAX(cells, title);
}

/* Pads so that the cells end where the panel does. */
static void start_cells(const struct canvas *canvas, const struct panel *panel,
			bool is_first)
{
	screen_pad(canvas->screen, (is_first ? 0 : PANEL_GAP) +
					   panel_width(panel) -
					   panel->count * panel->cell_width);
}

static void print_headings(const struct canvas *canvas,
			   const struct panel *panels, size_t count)
{
	const struct axis *axis = canvas->nodes;
	const struct screen *screen = canvas->screen;

	screen_pad(screen, MARGIN);
	for (size_t i = 0; i < count; i++)
		screen_printf(screen, "%*s",
			      (int)((i ? PANEL_GAP : 0) +
				    panel_width(&panels[i])),
			      titles[panels[i].kind]);
	screen_newline(screen);
	screen_printf(screen, "%*s", (int)MARGIN, canvas->corner);

	for (size_t i = 0; i < count; i++) {
		const struct panel *panel = &panels[i];

		start_cells(canvas, panel, !i);
		for (size_t k = 0; k < panel->count; k++)
			screen_printf(screen, "%*d", (int)panel->cell_width,
				      axis->ids[panel->first + k]);
	}
	screen_newline(screen);
}

static void print_cells(const struct canvas *canvas, const struct panel *panel,
			int alloc_node)
{
	for (size_t i = 0; i < panel->count; i++) {
		int node = canvas->nodes->ids[panel->first + i];
		bool crosses = node != alloc_node &&
			       count_at(canvas, panel->kind, alloc_node, node);

		if (crosses)
			screen_bold(canvas->screen, true);
		screen_printf(canvas->screen, "%*s", (int)panel->cell_width,
			      format_cell(canvas, panel->kind, alloc_node, node)
				      .text);
		if (crosses)
			screen_bold(canvas->screen, false);
	}
}

static void print_panels(const struct canvas *canvas,
			 const struct panel *panels, size_t count)
{
	const struct axis *axis = canvas->nodes;
	const struct screen *screen = canvas->screen;

	print_headings(canvas, panels, count);
	for (size_t line = 0; line < axis->count; line++) {
		screen_printf(screen, "%*d", (int)MARGIN, axis->ids[line]);
		for (size_t i = 0; i < count; i++) {
			start_cells(canvas, &panels[i], !i);
			print_cells(canvas, &panels[i], axis->ids[line]);
		}
		screen_newline(screen);
	}
	screen_newline(screen);
}

static void print_alone(struct canvas canvas, struct panel panel)
{
	size_t room = canvas.screen->width - MARGIN, total = panel.count, most;

	if (panel.count * panel.cell_width > room) {
		canvas.shortened = true;
		panel = whole_matrix(&canvas, panel.kind);
	}

	most = room > panel.cell_width ? room / panel.cell_width : 1;
	for (; panel.first < total; panel.first += most) {
		panel.count = MIN(total - panel.first, most);
		print_panels(&canvas, &panel, 1);
	}
}

/* Adds the nodes that have counts off the diagonal, and returns whether any do. */
static bool find_crossings(const struct canvas *canvas, enum matrix_kind kind,
			   struct node_set *nodes)
{
	const struct axis *axis = &canvas->report->axis;
	bool found = false;

	for (size_t i = 0; i < axis->count * axis->count; i++) {
		int from = axis->ids[i / axis->count];
		int to = axis->ids[i % axis->count];

		if (from == to || !count_at(canvas, kind, from, to))
			continue;
		node_set_add(nodes, from);
		node_set_add(nodes, to);
		found = true;
	}
	return found;
}

/* @kinds has a bit for each enum matrix_kind. */
static void print_matrices(const struct canvas *canvas, uint32_t kinds)
{
	struct panel panels[NR_MATRICES];
	size_t width = MARGIN - PANEL_GAP, count = 0;

	for (enum matrix_kind kind = 0; kind < NR_MATRICES; kind++) {
		if (!(kinds & BIT(kind)))
			continue;
		panels[count] = whole_matrix(canvas, kind);
		width += PANEL_GAP + panel_width(&panels[count++]);
	}

	if (count > 1 && width <= canvas->screen->width) {
		print_panels(canvas, panels, count);
		return;
	}
	for (size_t i = 0; i < count; i++)
		print_alone(*canvas, panels[i]);
}

static void print_crossings(struct canvas canvas)
{
	struct node_set crossing = {};
	struct axis nodes = {};
	uint32_t kinds = 0;

	for (enum matrix_kind kind = 0; kind < NR_MATRICES; kind++) {
		if (find_crossings(&canvas, kind, &crossing))
			kinds |= BIT(kind);
	}
	for (size_t i = 0; i < canvas.nodes->count; i++) {
		if (node_set_has(&crossing, canvas.nodes->ids[i]))
			nodes.ids[nodes.count++] = canvas.nodes->ids[i];
	}
	canvas.nodes = &nodes;
	if (nodes.count <= MOST_CROSSING_NODES)
		print_matrices(&canvas, kinds);
}

void text_matrices(const struct screen *screen, const struct report *report,
		   const struct section *section, enum detail detail)
{
	bool sampled = section->tracker == MEMNODE_TRACKER_ACCESS;
	const struct canvas canvas = {
		.screen = screen,
		.report = report,
		.summary = &section->summary,
		.nodes = &report->axis,
		.corner = sampled ? "CPU node" : CORNER,
	};

	if (detail == DETAIL_CROSSINGS)
		print_crossings(canvas);
	else if (detail == DETAIL_ALL)
		print_matrices(&canvas, sampled ? BIT(MATRIX_HOME) :
						  BIT(NR_MATRICES) - 1);
}
