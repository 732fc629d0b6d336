// SPDX-License-Identifier: GPL-2.0
// Each node's memory by kind, and where each family of processes runs and has
// its memory.

const MEMORY_KINDS = ["anonymous", "cache", "shared", "slab", "hugetlb", "free"];

function numberHeadings(texts) {
	return texts.map(text => html("th", { class: "number" }, text));
}

// A number, on a bar as long as its share.
function drawAmount(text, part, whole, hue) {
	return html("td", { class: `number bar ${hue}`, style: { "--part": whole ? part / whole : 0 } }, text);
}

function drawNodeMemory(node) {
	const size = bytes => bytes === null ? "-" : formatBytes(bytes);

	return html("tr", {}, html("td", { class: "number" }, node.node),
		html("td", { class: "number" }, size(node.memory_bytes)),
		MEMORY_KINDS.map(kind => drawAmount(size(node.memory[kind]), node.memory[kind], node.memory_bytes, "local")));
}

// Memory on a node where the family did not run is drawn as remote.
function drawFamily(family) {
	const { cpu_time: times, memory } = family;
	const nodes = distinctNodes([...times.map(share => share.cpu_node), ...(memory ?? []).map(share => share.home)]);
	const allTime = sum(times, share => share.seconds);
	const allBytes = sum(memory ?? [], share => share.bytes) + family.swapped_bytes;
	const size = bytes => memory ? `${family.estimated ? "~" : ""}${formatBytes(bytes)}` : "-";
	const lines = nodes.map(node => {
		const time = times.find(share => share.cpu_node === node)?.seconds ?? 0;
		const bytes = memory?.find(share => share.home === node)?.bytes ?? 0;

		return [node ?? "?", drawAmount(allTime ? formatShare(time, allTime) : "idle", time, allTime, "local"),
			drawAmount(size(bytes), bytes, allBytes, allTime && !time ? "remote" : "local")];
	});

	if (family.swapped_bytes)
		lines.push(["swap", html("td", {}), drawAmount(size(family.swapped_bytes), family.swapped_bytes, allBytes, "local")]);
	if (!lines.length)
		lines.push(["-"]);
	return lines.map(([node, ...cells], i) => html("tr", {},
		!i && html("td", { class: "name", rowspan: lines.length }, `${family.leader} ${family.comm ?? ""}`,
			family.process_count > 1 && ` and ${formatCount(family.process_count - 1)} more`,
			html("div", { class: "faint" }, family.cgroup)),
		html("td", { class: "number" }, node), cells));
}

function drawPlacement({ placement }) {
	const part = (title, headings, lines, lack, ...notes) => card(html("h3", {}, title),
		lines?.length > 0 && html("div", { class: "scroll" }, html("table", { class: "rows" },
			html("thead", {}, html("tr", {}, headings)), html("tbody", {}, lines))),
		lack && note(`Unavailable: ${lack}.`), notes);
	const omitted = placement?.processes_omitted;

	return placement && html("div", { class: "stack" },
		part("Memory of each node",
			numberHeadings(["Node", "Total", ...MEMORY_KINDS]),
			placement.nodes?.map(drawNodeMemory), placement.unavailable.nodes),
		part("Processes, the busiest first",
			[html("th", {}, "Process"), numberHeadings(["Node", "CPU time", "Memory"])],
			placement.groups?.map(drawFamily), placement.unavailable.processes,
			omitted > 0 && note(`Not shown: ${formatCount(omitted)} more ${omitted === 1 ? "process" : "processes"}.`)));
}
