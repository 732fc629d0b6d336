// SPDX-License-Identifier: GPL-2.0
// The rows, to group, search and sort.

const FIRST_ROWS = 20;

function hueOfRow(table, row) {
	return table.section === "moves" ? "moved" : hueOfPath(row.path);
}

// A node is marked if it is not the one that the path starts from.
function nodeColumn(table, heading, stage) {
	const hue = table.section === "moves" ? "moved" : ["", "remote", "cross"][stage];

	return {
		heading, numeric: true, value: row => row.path[stage],
		draw: ({ path }) => html("td", {
			class: `number ${path[stage] === null || path[stage] === path[0] ? "" : `marked ${hue}`}`,
		}, path[stage] === null ? ["-", "-", "live"][stage] : path[stage]),
	};
}

function keyColumn(table, heading, index) {
	const cells = [...table.crossing.rows, ...table.local.rows].map(row => row.cells[index]);
	const numeric = cells.some(cell => typeof cell === "number");
	const value = ({ cells: { [index]: cell } }) => Array.isArray(cell) ? cell.join(" \u2190 ") : cell;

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
		...terms.path.map((heading, stage) => nodeColumn(table, heading, stage)),
		...table.headings.map((heading, index) => keyColumn(table, heading, index)),
		rows.some(row => row.notes.length) && {
			heading: "Note", value: row => row.notes.join(", ") || null,
			draw: row => html("td", { class: "faint" }, row.notes.join(", ")),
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
	}, html("button", { on: { click } }, column.heading));
}

function drawTable(state, update) {
	const { table, search } = state;
	const halves = state.crossingOnly ? [table.crossing] : [table.crossing, table.local];
	const all = halves.flatMap(half => half.rows);
	const total = sum(halves, half => half.total), omitted = sum(halves, half => half.omitted);
	const columns = tableColumns(table, all, total);
	const sorted = columns.find(column => column.heading === state.sort) || columns[0];
	const rows = sortRows(all.filter(row => matches([row.cells, row.notes].flat(2).join(" "), search)),
		sorted, state.direction);
	const shown = state.expanded ? rows : rows.slice(0, FIRST_ROWS);

	return [
		!rows.length ? note("No rows.") : html("div", { class: "scroll" }, html("table", { class: "rows" },
			html("thead", {}, html("tr", {}, columns.map(column => drawHeading(column, column === sorted, state, update)))),
			html("tbody", {}, shown.map(row => html("tr", {}, columns.map(column => column.draw(row))))))),
		shown.length < rows.length && html("p", { class: "choice" },
			html("button", { on: { click: () => update({ expanded: true }) } }, `Show all ${rows.length} rows`)),
		omitted > 0 && note(`Not in this page: ${plural(omitted, "smaller row")}, with `,
			`${formatCount(total - sum(all, row => row.count))} ${SECTIONS[table.section].unit}; see --top.`),
	];
}

function drawTables(report, { tables }) {
	const view = html("div", {}), groupings = html("div", { class: "controls" });
	const state = { search: "", crossingOnly: tables.some(table => table.crossing.total) };
	const update = change => {
		Object.assign(state, change);
		fill(view, drawTable(state, update));
	};
	const showSection = section => fill(groupings, html("span", { class: "faint" }, "Group by"),
		choice(tables.filter(table => table.section === section), table => table.keys || "nodes",
			table => update({ table, sort: null, direction: -1, expanded: false })));

	return tables.length > 0 && card(html("div", { class: "controls" },
		choice([...new Set(tables.map(table => table.section))], section => SECTIONS[section].title, showSection),
		checkbox("Only what crosses nodes", state.crossingOnly, crossingOnly => update({ crossingOnly })),
		searchBox(search => update({ search }))),
		groupings, view);
}
