// SPDX-License-Identifier: GPL-2.0
// Structs, member by member, with the reads and writes of each node.

function formatBits(bits, withBits) {
	return Math.floor(bits / 8) + (withBits ? `:${bits % 8}` : "");
}

function drawTraffic(member, node, most) {
	const entry = (member.nodes || []).find(other => other.cpu_node === node) || {};

	return [[entry.reads, "local opening"], [entry.writes, "cross"]].map(([count, hue]) =>
		html("td", { class: `number heat ${hue}`, style: { "--heat": Math.sqrt((count || 0) / most) } },
			count > 0 && formatCount(count)));
}

function drawMember(member, nodes, most) {
	const inBits = member.bit_offset % 8 || member.bit_size % 8;
	const name = member.nodes ? member.prefix + (member.name || "(unnamed)") : "(hole)";

	return html("tr", { class: member.count ? "" : "faint" },
		html("td", { class: "number" }, formatBits(member.bit_offset, inBits)),
		html("td", { class: "number" }, formatBits(member.bit_size, inBits)),
		html("td", { class: "name", style: { "padding-left": `${0.65 + 1.1 * member.depth}em` } }, name),
		html("td", { class: "name" }, member.type),
		nodes.map(node => drawTraffic(member, node, most)),
		html("td", { class: "number opening" }, member.count > 0 && formatShare(member.remote, member.count)));
}

// Members and holes in order, each nested struct followed by its own.
function entriesOf({ members = [], holes = [], of_elements: ofElements }) {
	return [...members, ...holes].sort((a, b) => a.bit_offset - b.bit_offset)
		.flatMap(entry => [{ ...entry, prefix: ofElements ? "[]." : "" }, ...entriesOf(entry)]);
}

function drawLayout(layout, sampledOnly) {
	const nodes = layout.nodes.map(entry => entry.cpu_node);
	const most = largest(layout.members.flatMap(member => member.nodes), entry => entry.count) || 1;
	const members = entriesOf(layout).filter(member => member.count || !sampledOnly);
	const heading = (text, attributes) => html("th", { class: "number", ...attributes }, text);
	const boundary = line => html("tr", { class: "boundary" },
		html("td", { colspan: 5 + 2 * nodes.length }, `cache line ${line}`));

	return [
		note(`${plural(layout.size, "byte")}; ${plural(layout.count, "sample")}, ${formatShare(layout.remote, layout.count)} remote. `,
			"Cache lines are counted from the struct's start."),
		html("div", { class: "scroll" }, html("table", { class: "rows" },
			html("thead", {},
				html("tr", {}, heading("", { colspan: 4 }), nodes.map(node => heading(`node ${node}`, { colspan: 2, scope: "colgroup", class: "opening" }))),
				html("tr", {}, heading("Offset"), heading("Size"), html("th", {}, "Member"), html("th", {}, "Type"),
					nodes.map(() => [heading("Reads", { class: "number opening" }), heading("Writes")]), heading("Remote", { class: "number opening" }))),
			html("tbody", {}, members.map((member, i) => [
				(!i || member.cache_line !== members[i - 1].cache_line) && boundary(member.cache_line),
				drawMember(member, nodes, most),
			])))),
	];
}

function drawLayouts(report, { layouts }) {
	const view = html("div", {});
	const state = { sampledOnly: true };
	const update = change => {
		Object.assign(state, change);
		fill(view, drawLayout(state.layout, state.sampledOnly));
	};

	return layouts.items.length > 0 && card(html("div", { class: "controls" },
		choice(layouts.items, layout => layout.type, layout => update({ layout })),
		checkbox("Only sampled members", true, sampledOnly => update({ sampledOnly }))),
		view,
		layouts.omitted > 0 && note(`Not shown: ${plural(layouts.omitted, "more type")}; see memnodectl layout.`),
		observersNote(layouts));
}
