// SPDX-License-Identifier: GPL-2.0
// Ribbons from the CPU's node through the home to the freeing node, and the
// same counts as matrices.

const FLOW = { width: 680, margin: 92, top: 28, post: 6, gap: 10, slot: 16, ribbons: 200 };
const MAX_MATRIX_NODES = 32;

// Rows of one path and hue make one ribbon.
function ribbonsOf(flow, rows) {
	const byPath = new Map();

	for (const row of rows) {
		const { path, count } = row, hue = hueOfRow(flow, row);
		const key = JSON.stringify([path, hue]);

		if (!byPath.has(key))
			byPath.set(key, { path, hue, count: 0, tops: [] });
		byPath.get(key).count += count;
	}
	return [...byPath.values()].sort((a, b) => b.count - a.count).slice(0, FLOW.ribbons);
}

// Stacks the ribbons at each node of one stage, and returns those posts.
function placeStage(ribbons, stage, thickness) {
	const rank = node => node === null ? Infinity : node;
	const order = (a, b) => a.path.map((node, i) => rank(node) - rank(b.path[i])).find(Boolean) || 0;
	let bottom = FLOW.top;

	return distinctNodes(ribbons.map(ribbon => ribbon.path[stage])).map(node => {
		const own = ribbons.filter(ribbon => ribbon.path[stage] === node).sort(order);
		const post = { node, top: bottom, height: 0, count: sum(own, ribbon => ribbon.count) };

		for (const ribbon of own) {
			ribbon.tops[stage] = post.top + post.height;
			post.height += thickness(ribbon);
		}
		bottom += Math.max(post.height, FLOW.slot) + FLOW.gap;
		return post;
	});
}

function ribbonOutline(xs, tops, thickness) {
	const curves = points => points.slice(1).map(([x, y], i) => {
		const middle = (points[i][0] + x) / 2;

		return `C${middle} ${points[i][1]} ${middle} ${y} ${x} ${y}`;
	}).join("");
	const upper = xs.map((x, i) => [x, tops[i]]);
	const lower = upper.map(([x, y]) => [x, y + thickness]).reverse();

	return `M${upper[0].join(" ")}${curves(upper)}v${thickness}${curves(lower)}Z`;
}

function nodeName(node, stage) {
	if (node !== null)
		return `node ${node}`;
	return stage === 2 ? "still live" : "unknown";
}

function drawPost(post, stage, xs) {
	const x = xs[stage], y = post.top + Math.max(post.height, 8) / 2 + 4;
	const label = svg("text", stage ? { x: x + 8, y } : { x: x - 8, y, "text-anchor": "end" },
		svg("tspan", { class: "strong" }, nodeName(post.node, stage)),
		(stage === 0 || stage === xs.length - 1) && ` ${formatShort(post.count)}`);

	return [svg("rect", { class: "post", x: x - FLOW.post / 2, y: post.top, width: FLOW.post, height: post.height }), label];
}

function drawRibbons(ribbons, terms, total) {
	const shown = sum(ribbons, ribbon => ribbon.count);
	const room = 190 + 14 * new Set(ribbons.map(ribbon => ribbon.path[0])).size;
	const thickness = ribbon => Math.max(ribbon.count / shown * room, 0.6);
	const span = FLOW.width - 2 * FLOW.margin - 20;
	const xs = terms.path.map((_, i) => FLOW.margin + span * i / (terms.path.length - 1));
	const stages = xs.map((_, i) => placeStage(ribbons, i, thickness));
	const height = largest(stages.flat(), post => post.top + post.height) + FLOW.slot;
	const isLocal = ribbon => ribbon.hue === "local";

	return svg("svg", { viewBox: `0 0 ${FLOW.width} ${height}`, role: "img", "aria-label": "Flow between nodes" },
		terms.path.map((text, i) => svg("text", { x: xs[i], y: 14, "text-anchor": "middle" }, text)),
		ribbons.sort((a, b) => isLocal(b) - isLocal(a)).map(ribbon => svg("path", {
			class: `ribbon ${ribbon.hue} ${thickness(ribbon) < 1 ? "thin" : ""}`,
			d: ribbonOutline(xs, ribbon.tops, thickness(ribbon)),
			tip: [`${formatCount(ribbon.count)} ${terms.unit}, ${formatShare(ribbon.count, total)}`,
				...ribbon.path.map((node, i) => `${terms.path[i]}: ${nodeName(node, i)}`),
				...ribbon.hue === "incidental" ? [terms.incidental] : []],
		})),
		stages.map((posts, i) => posts.map(post => drawPost(post, i, xs))));
}

// The pairs of nodes between which most of what crossed, at @stage, was incidental.
function incidentalPairs(flow, stage) {
	const leads = new Map();

	for (const row of flow.crossing.rows) {
		const pair = `${row.path[0]} ${row.path[stage]}`;

		leads.set(pair, (leads.get(pair) || 0) + (hueOfStage(flow, row, stage) === "incidental" ? row.count : -row.count));
	}
	return new Set([...leads.keys()].filter(pair => leads.get(pair) > 0));
}

function drawMatrix(report, flow, { caption, cells, from, to, hue, stage }) {
	const incidental = incidentalPairs(flow, stage);
	const counts = new Map(cells.map(cell => [`${cell[from]} ${cell[to]}`, cell.count]));
	const counted = cells.flatMap(cell => [cell[from], cell[to]]);
	const nodes = distinctNodes(report.nodes.length > 8 ? counted :
		[...counted, ...report.nodes.map(node => node.node)]);
	const most = largest(cells, cell => cell.count) || 1;
	const format = nodes.length > 4 ? formatShort : formatCount;
	const drawCell = (row, column) => {
		const count = counts.get(`${row} ${column}`) || 0;
		const crossed = incidental.has(`${row} ${column}`) ? "incidental" : hue;

		return html("td", {
			class: `number heat ${row === column ? "local" : crossed} ${count ? "" : "faint"}`,
			style: { "--heat": Math.sqrt(count / most) },
			tip: [`${from} ${row}, ${to} ${column}: ${formatCount(count)}`],
		}, format(count));
	};

	if (nodes.length > MAX_MATRIX_NODES)
		return note(`${caption}: too many nodes for a matrix.`);
	return html("div", { class: "scroll" }, html("table", { class: "matrix" },
		html("caption", {}, caption),
		html("tr", {}, html("th", {}), nodes.map(node => html("th", {}, node))),
		nodes.map(row => html("tr", {}, html("th", {}, row), nodes.map(column => drawCell(row, column))))));
}

function matricesOf(summary) {
	if (summary.samples)
		return [{ caption: "Accessed from \u2193, home \u2192", cells: summary.samples.matrix, from: "cpu_node", to: "home", hue: "remote", stage: 1 }];
	return [
		{ caption: "Allocated on \u2193, freed on \u2192", cells: summary.freed.matrix, from: "alloc_node", to: "free_node", hue: "cross", stage: 2 },
		{ caption: "Allocated on \u2193, home \u2192", cells: summary.allocated.matrix, from: "alloc_node", to: "home", hue: "remote", stage: 1 },
	];
}

function incidentalIn(flow) {
	return flow.stages > 2 ? INCIDENTAL_FREES : INCIDENTAL_USE;
}

function legendOf(flow) {
	return legend({
		...flow.stages > 2 && { cross: "freed across nodes" },
		remote: "remote", incidental: incidentalIn(flow), local: "local",
	});
}

function drawFlow(report, { flow, crossingOnly }, live) {
	const halves = crossingOnly ? [flow.crossing] : [flow.crossing, flow.local];
	const ribbons = ribbonsOf(flow, halves.flatMap(half => half.rows));
	const rest = sum(halves, half => half.total) - sum(ribbons, ribbon => ribbon.count);
	const terms = { unit: SECTIONS[flow.section].unit, path: stagesOf(flow), incidental: incidentalIn(flow) };

	return [
		html("div", {},
			ribbons.length ? drawRibbons(ribbons, terms, flow.crossing.total + flow.local.total) :
				note(`No ${crossingOnly ? "such " : ""}${terms.unit} were seen.`),
			rest > 0 && note(`${formatCount(rest)} ${terms.unit} took paths too thin to draw.`),
			crossingOnly && flow.local.total > 0 && note(`Hidden: ${formatCount(flow.local.total)} local ${terms.unit}.`)),
		!live && html("div", { class: "stack" },
			matricesOf(report[flow.section].summary).map(matrix => drawMatrix(report, flow, matrix))),
	];
}

function drawFlows(report, { flows, live }) {
	const view = html("div", { class: "flow" }), key = html("span", { class: "key" });
	const state = { flow: null, crossingOnly: false };
	const update = change => {
		Object.assign(state, change);
		fill(view, drawFlow(report, state, live));
		fill(key, legendOf(state.flow));
	};

	return flows.length > 0 && card(html("div", { class: "controls" },
		choice(flows, flow => SECTIONS[flow.section].title, flow => update({ flow }), mostTelling(report, flows)),
		checkbox(CROSSING_ONLY, false, crossingOnly => update({ crossingOnly })), key), view);
}
