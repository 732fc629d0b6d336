// SPDX-License-Identifier: GPL-2.0
// The rows, to group, search and sort.

const FIRST_ROWS = 20;

// A node is marked if it is not the one that the path starts from.
function nodeColumn(table, heading, stage) {
	const value = row => row.path[stage];
	const draw = row => {
		const hue = hueOfStage(table, row, stage);

		return html("td", { class: `number ${hue === "local" ? "" : `marked ${hue}`}` },
			value(row) ?? ["-", "-", "live"][stage]);
	};

	return { heading, numeric: true, value, draw };
}

function cellText(cell) {
	return Array.isArray(cell) ? cell.join(" \u2190 ") : cell;
}

function keyColumn(table, heading, index) {
	const cells = [...table.crossing.rows, ...table.local.rows].map(row => row.cells[index]);
	const numeric = cells.some(cell => typeof cell === "number");
	const value = row => cellText(row.cells[index]);

	return {
		heading, numeric, value,
		draw: row => html("td", { class: numeric ? "number" : "name" }, value(row) === null ? "-" : value(row)),
	};
}

function tableColumns(table, rows, total) {
	const terms = SECTIONS[table.section];
	const amount = (heading, member, format) => ({
		heading, numeric: true, value: row => row[member],
		draw: row => html("td", { class: "number" }, format(row[member])),
	});

	return [
		amount(terms.unit, "count", formatCount),
		table.section !== "access" && amount("Bytes", "bytes", formatBytes),
		{
			heading: "Share", numeric: true, value: row => row.count,
			draw: row => html("td", { class: `number bar ${hueOfRow(table, row)}`, style: { "--part": row.count / total } },
				formatShare(row.count, total)),
		},
		...stagesOf(table).map((heading, stage) => nodeColumn(table, heading, stage)),
		...table.headings.map((heading, index) => keyColumn(table, heading, index)),
		rows.some(row => row.notes.length) && {
			heading: "Note", value: row => row.notes.join(", ") || null,
			draw: row => html("td", { class: "notes faint" }, row.notes.join(", ")),
		},
	].filter(Boolean);
}

// What has no value comes last in either direction.
function sortRows(rows, column, direction) {
	return rows.sort((first, second) => {
		const a = column.value(first), b = column.value(second);

		if (a === null || b === null)
			return (a === null) - (b === null);
		return direction * ((a > b) - (a < b));
	});
}

function drawHeading(column, sorted, state, update) {
	const natural = column.numeric ? -1 : 1;
	const click = () => update({ sort: column.heading, direction: sorted ? -state.direction : natural });

	return html("th", {
		class: column.numeric ? "number" : "",
		"aria-sort": sorted ? state.direction > 0 ? "ascending" : "descending" : "none",
	}, html("button", { key: column.heading, on: { click } }, column.heading));
}

function rowMatches(row, search) {
	return matches([...row.cells.map(cellText), ...row.notes].join(" "), search);
}

// Says all that narrows the table, as the controls do not on paper or at a glance.
function describeRows({ table, search, crossingOnly }, shown, matching, filters) {
	const local = table.local.rows.filter(row => rowMatches(row, search)).length + (search ? 0 : table.local.omitted);
	const conditions = [crossingOnly && "across nodes", search && `matching "${search}"`].filter(Boolean);
	const count = shown < matching ? `The first ${shown} of ${plural(matching, "row")}` :
		matching ? plural(matching, "row") : "No rows";

	return html("p", { class: "status", role: "status" },
		[count, conditions.join(" and ")].filter(Boolean).join(" "),
		filters.length > 0 && `, in a report narrowed by ${filters.join(", ")}`, ".",
		crossingOnly && local > 0 && [" ", html("b", {}, `${plural(local, search ? "matching local row" : "local row")} hidden`),
			` by "${CROSSING_ONLY}".`]);
}

function describeOmitted({ table, search }, halves) {
	const omitted = sum(halves, half => half.omitted);
	const count = sum(halves, half => half.total - sum(half.rows, row => row.count));

	return omitted > 0 && note(`Not in this page${search && ", and not searched"}: ${plural(omitted, "smaller row")}, with `,
		`${formatCount(count)} ${SECTIONS[table.section].unit}; see --top.`);
}

function drawTable(state, update, filters) {
	const { table, search } = state;
	const halves = state.crossingOnly ? [table.crossing] : [table.crossing, table.local];
	const all = halves.flatMap(half => half.rows);
	const columns = tableColumns(table, all, sum(halves, half => half.total));
	const sorted = columns.find(column => column.heading === state.sort) || columns[0];
	const rows = sortRows(all.filter(row => rowMatches(row, search)), sorted, state.direction);
	const shown = state.expanded ? rows : rows.slice(0, FIRST_ROWS);
	// The first of the other rows takes the focus from the button that shows them.
	const drawRow = (row, i) => html("tr", i === FIRST_ROWS ? { key: "more", tabindex: -1 } : {},
		columns.map(column => column.draw(row)));

	return [
		describeRows(state, shown.length, rows.length, filters),
		rows.length > 0 && html("div", { class: "scroll" }, html("table", { class: "rows" },
			html("thead", {}, html("tr", {}, columns.map(column => drawHeading(column, column === sorted, state, update)))),
			html("tbody", {}, shown.map(drawRow)))),
		shown.length < rows.length && html("p", { class: "choice" },
			html("button", { key: "more", on: { click: () => update({ expanded: true }) } }, `Show all ${rows.length} rows`)),
		describeOmitted(state, search ? [table.crossing, table.local] : halves),
	];
}

function drawTables(report, { tables, filters, live }) {
	const view = html("div", {}), groupings = html("div", { class: "controls" });
	const box = checkbox(CROSSING_ONLY, false, wish => update({ wish }));
	const state = { search: "" };
	const update = change => {
		Object.assign(state, change);
		// Until the reader decides, local rows are hidden only where that leaves others.
		state.crossingOnly = box.control.checked = state.wish ?? (!live && state.table.crossing.total > 0);
		fill(view, drawTable(state, update, filters));
	};
	const showSection = section => fill(groupings, html("span", { class: "faint" }, "Group by"),
		choice(tables.filter(table => table.section === section), table => table.keys || "nodes",
			table => update({ table, sort: null, direction: -1, expanded: false })));

	return tables.length > 0 && card(html("div", { class: "controls" },
		choice([...new Set(tables.map(table => table.section))], section => SECTIONS[section].title, showSection,
			mostTelling(report, tables).section),
		box, searchBox(search => update({ search }))),
		groupings, view);
}
