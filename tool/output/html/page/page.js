// SPDX-License-Identifier: GPL-2.0
// The page from top to bottom. The build joins all scripts here into one.
/* exported main */

// A command in quotes must not break at its dashes.
function markCommands(text) {
	return text.split(/(?<=^| )'([^']+)'/).map((part, i) => i % 2 ? html("code", { class: "name" }, part) : part);
}

function describeCost({ cpu_share: share, gain_at_most: gain }) {
	const percent = value => formatShare(value, 100);

	return [
		Number.isFinite(share) && `${percent(share)} of the CPU time goes to these accesses.`,
		Number.isFinite(gain) && `The cure could save at most ${percent(gain)}.`,
	].filter(Boolean).join(" ");
}

function drawFinding(finding) {
	const cost = describeCost(finding);

	return html("div", { class: `card finding ${finding.hedged ? "local" : "cross"}` },
		html("h3", {}, finding.title), html("p", {}, finding.text),
		cost !== "" && html("p", {}, html("b", {}, "Cost: "), cost),
		finding.advice && html("p", {}, html("b", {}, "Try: "), markCommands(finding.advice)),
		finding.fix && [html("p", {}, html("b", {}, "Fix:")), html("pre", { class: "name fix" }, finding.fix)]);
}

function drawVerdict(report, pictures) {
	if (!report.findings)
		return note("None are looked for under --live.");
	if (report.findings.length)
		return report.findings.map(drawFinding);
	return Object.keys(SECTIONS).some(section => isMeasured(report, section)) &&
		html("div", { class: "card finding good" }, pictures.no_findings);
}

function drawFindings(report, pictures) {
	return html("div", { class: "stack" },
		drawVerdict(report, pictures),
		report.findings_omitted > 0 && note(`Not shown: ${plural(report.findings_omitted, "lighter finding")}.`),
		report.nodes.length === 1 && note("This machine has only one node, so nothing can cross."),
		pictures.unmeasured && note(pictures.unmeasured),
		report.warnings.map(text => html("p", {}, html("b", {}, "Warning: "), text)));
}

function drawLiveNodes(name, section) {
	const { count, bytes } = section.summary.live;
	const line = (tag, texts) => html("tr", {}, texts.map(text => html(tag, { class: "number" }, text)));

	return card(html("h3", {}, SECTIONS[name].title),
		html("span", { class: "figure" }, formatBytes(bytes)),
		html("span", { class: "faint" }, ` in ${formatCount(count)} ${SECTIONS[name].unit}`,
			section.summary.estimated && ", estimated"),
		html("table", {}, line("th", ["Home", "Tracked", "Node uses", "Covered"]),
			section.live.map(node => line("td", [node.home, formatBytes(node.bytes), formatBytes(node.used_bytes),
				node.used_bytes ? formatShare(node.bytes, node.used_bytes) : "-"]))));
}

function drawLive(report) {
	const names = Object.keys(SECTIONS).filter(name => report[name]?.live);

	return names.length > 0 && html("div", { class: "grid" }, names.map(name => drawLiveNodes(name, report[name])));
}

function drawMissed(name, section, causes) {
	const missed = Object.entries(section.missed || {}).filter(([, count]) => count);

	return card(html("h3", {}, SECTIONS[name].title),
		section.unavailable && html("p", {}, `Unavailable: ${section.unavailable}.`),
		section.meaning && note(`Source: ${section.source}. ${section.meaning}`),
		section.missed && html("p", {}, missed.length ? "Missed in the whole system:" : "Nothing was missed."),
		html("table", {}, missed.map(([cause, count]) => html("tr", {},
			html("td", { class: "number" }, formatCount(count)),
			html("td", {}, cause, html("div", { class: "faint" },
				typeof causes[cause] === "string" && causes[cause]))))),
		section.gaps && section.gaps.length > 0 && note(`Paths that are not seen: ${section.gaps.join(", ")}.`));
}

function drawCoverage(report, pictures) {
	return html("div", { class: "grid" }, Object.keys(SECTIONS).filter(name => report[name])
		.map(name => drawMissed(name, report[name], pictures.causes)));
}

function drawNodes(report) {
	const size = (node, bytes) => html("td", { class: "number" }, node.memoryless ? "none" : formatBytes(bytes));

	return card(html("table", {},
		html("tr", {}, html("th", {}, "Node"), html("th", {}, "CPUs"),
			["Memory", "Free at the end"].map(text => html("th", { class: "number" }, text))),
		report.nodes.map(node => html("tr", {}, html("td", {}, node.node), html("td", {}, node.cpus || "none"),
			size(node, node.memory_bytes), size(node, node.free_bytes)))));
}

function drawHeader(report, pictures, parts) {
	const date = new Date(1000 * pictures.date), end = report.time + report.seconds;
	const facts = [
		pictures.host,
		pictures.kernel && `Linux ${pictures.kernel}`,
		plural(report.nodes.length, "node"),
		pictures.date && date.toJSON() && `recorded ${date.toJSON().slice(0, 16).replace("T", " ")} UTC`,
		`${pictures.live ? "at" : `${report.time.toFixed(3)} to`} ${end.toFixed(3)} s on CLOCK_MONOTONIC`,
		pictures.filters.length && `narrowed by ${pictures.filters.join(", ")}`,
	];

	return html("header", {},
		html("h1", {}, `memnode: ${pictures.live ? "live memory" : `${report.seconds.toFixed(2)} seconds`} of ${pictures.subject}`),
		note(facts.filter(Boolean).join(" \u00b7 ")),
		html("nav", {}, parts.map(({ id, title }) => html("a", { href: `#${id}` }, title))));
}

// A fault in one part must not blank the others.
function drawPart(draw, report, pictures) {
	try {
		return draw(report, pictures);
	} catch (error) {
		console.error(error);
		return card(`This part could not be drawn, which is a bug in memnodectl (${error}). The text report has its numbers.`);
	}
}

function main() {
	const [report, pictures] = JSON.parse(document.getElementById("data").textContent);
	const parts = [
		["findings", "Findings", drawFindings],
		["placement", "Placement", drawPlacement],
		["live", "Memory in use", drawLive],
		["timeline", "Timeline", drawTimeline],
		["flow", "Flow between nodes", drawFlows],
		["stacks", "Stacks", drawFlames],
		["mappings", "Hot mappings", drawMappings],
		["structs", "Hot structs", drawLayouts],
		["rows", "Rows", drawTables],
		["coverage", "What was missed", drawCoverage],
		["nodes", "Nodes", drawNodes],
	].map(([id, title, draw]) => ({ id, title, content: drawPart(draw, report, pictures) })).filter(part => part.content);

	document.title = inert(`memnode: ${pictures.subject}`);
	append(document.body, [
		drawHeader(report, pictures, parts),
		parts.map(({ id, title, content }) => html("section", { id }, html("h2", {}, title), content)),
	]);
	showTips();
	addEventListener("beforeprint", measureTables);
}
