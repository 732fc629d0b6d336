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

static const char *const titles[NR_MATRICES] = {
	[MATRIX_FREE_NODE] = "freed on node",
	[MATRIX_HOME] = "home node",
};

struct canvas {
	const struct screen *screen;
	const struct report *report;
	const struct summary *summary;
	bool shortened;
	const char *corner; /* no longer than CORNER */
};

/* Some columns of one matrix, as indexes into the axis. */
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
	const struct axis *axis = &canvas->report->axis;
	size_t widest = LEAST_CELL;

	for (size_t i = 0; i < axis->count * axis->count; i++) {
		uint64_t count = canvas->summary->matrices[kind][i];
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
	const struct axis *axis = &canvas->report->axis;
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
		int node = canvas->report->axis.ids[panel->first + i];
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
	const struct axis *axis = &canvas->report->axis;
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

void text_matrices(const struct screen *screen, const struct report *report,
		   const struct section *section)
{
	struct canvas canvas = { screen, report, &section->summary, false,
				 CORNER };
	struct panel panels[NR_MATRICES];
	size_t width = MARGIN - PANEL_GAP;

	if (section->tracker == MEMNODE_TRACKER_ACCESS) {
		canvas.corner = "CPU node";
		print_alone(canvas, whole_matrix(&canvas, MATRIX_HOME));
		return;
	}

	for (enum matrix_kind kind = 0; kind < NR_MATRICES; kind++) {
		panels[kind] = whole_matrix(&canvas, kind);
		width += PANEL_GAP + panel_width(&panels[kind]);
	}

	if (width <= screen->width) {
		print_panels(&canvas, panels, NR_MATRICES);
		return;
	}
	for (enum matrix_kind kind = 0; kind < NR_MATRICES; kind++)
		print_alone(canvas, panels[kind]);
}
