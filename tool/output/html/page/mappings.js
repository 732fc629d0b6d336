// SPDX-License-Identifier: GPL-2.0
// For each hot mapping, its sampled pages by the nodes that accessed them.

function columnNodes(column) {
	return column.nodes.map(([node, samples, remote, asHome]) => ({ node, samples, remote, asHome }));
}

function describeColumn(column) {
	if (column.pages === 1)
		return `The page at ${column.first}`;
	return `${column.pages} sampled pages from ${column.first} to ${column.last}`;
}

// Neighbours with the same homes share a label.
function drawHomes(columns) {
	const runs = [];

	for (const column of columns) {
		const homes = columnNodes(column).filter(entry => entry.asHome).map(entry => entry.node).join(", ");

		if (!runs.length || runs[runs.length - 1].homes !== homes)
			runs.push({ homes, length: 0 });
		runs[runs.length - 1].length++;
	}
	return runs.map(({ homes, length }) => html("div", {
		class: "home", style: { "grid-column": `span ${length}` }, tip: [`Home: node ${homes}`],
	}, homes));
}

function drawPageCell(column, node, most) {
	const entry = columnNodes(column).find(other => other.node === node);

	if (!entry || !entry.samples)
		return html("div", { class: "empty" });
	return html("div", {
		class: `cell ${2 * entry.remote >= entry.samples ? "remote" : "local"}`,
		style: { "--heat": Math.sqrt(entry.samples / most) },
		tip: [describeColumn(column),
			`${plural(entry.samples, "sample")} from node ${node}, ${formatCount(entry.remote)} remote`],
	});
}

function drawMapping(mapping) {
	const { columns } = mapping;
	const entries = columns.flatMap(columnNodes).filter(entry => entry.samples);
	const most = largest(entries, entry => entry.samples);
	const label = text => html("div", { class: "faint" }, text);
	const place = mapping.pid === null ? "offset" : "address";

	return html("div", { class: "mapping" },
		html("h3", { class: "name" }, mapping.name),
		note(mapping.pid !== null && `In process ${mapping.pid}${mapping.comm === null ? "" : ` (${mapping.comm})`}: `,
			`${plural(mapping.count, "sample")} in ${plural(mapping.pages, "page")}, ${formatShare(mapping.remote, mapping.count)} remote`),
		html("div", { class: "pages", style: { "grid-template-columns": `90px repeat(${columns.length}, minmax(0, 1fr))` } },
			label("home"), drawHomes(columns),
			distinctNodes(entries.map(entry => entry.node)).map(node =>
				[label(`from node ${node}`), columns.map(column => drawPageCell(column, node, most))])),
		html("div", { class: "ends faint name" },
			html("span", {}, `${place} ${columns[0].first}`),
			mapping.pages > 1 && html("span", {}, columns[columns.length - 1].last)));
}

function observersNote({ observer }) {
	return observer > 0 && note(`Left out: ${plural(observer, "sample")} ${INCIDENTAL_USE}.`);
}

function drawMappings(report, { mappings }) {
	return mappings.items.length > 0 && card(
		html("div", { class: "controls faint" },
			"Sampled pages in order, the most remote mapping first. Stronger colour is more samples.",
			legend({ remote: "mostly remote", local: "mostly local" })),
		html("div", { class: "stack", style: { gap: "16px" } }, mappings.items.map(drawMapping)),
		mappings.omitted > 0 && note(`Not shown: ${plural(mappings.omitted, "more mapping")}.`),
		observersNote(mappings));
}
