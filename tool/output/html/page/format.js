// SPDX-License-Identifier: GPL-2.0
// Terms, and numbers for people.

const SECTIONS = {
	pages: { title: "Pages", unit: "pages", path: ["Allocated on", "Home", "Freed on"] },
	moves: { title: "Moved pages", unit: "pages", path: ["From", "To"] },
	slab: { title: "Slab objects", unit: "objects", path: ["Allocated on", "Home", "Freed on"] },
	access: { title: "Accesses", unit: "samples", path: ["Accessed from", "Home"] },
};

const CROSSING_ONLY = "Only what crosses nodes";
const INCIDENTAL_FREES = "freed by teardown, reclaim, RCU, etc.";
const INCIDENTAL_USE = "of memnodectl itself";
const SHORT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function formatCount(count) {
	return Math.round(count).toLocaleString("en-US");
}

function formatShort(count) {
	return SHORT.format(count);
}

function formatBytes(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
	const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);

	return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

// Never rounds some to none, or most to all.
function formatShare(part, whole) {
	if (!part || part === whole)
		return part ? "100%" : "0%";
	if (part / whole < 0.001)
		return "<0.1%";
	return Math.min(100 * part / whole, 99.9).toFixed(1) + "%";
}

function plural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function sum(items, value) {
	return items.reduce((total, item) => total + value(item), 0);
}

function largest(items, value) {
	return items.reduce((most, item) => Math.max(most, value(item)), 0);
}

// The distinct nodes, by rising id; null comes last.
function distinctNodes(nodes) {
	return [...new Set(nodes)].sort((a, b) => (a === null) - (b === null) || a - b);
}

function isMeasured(report, section) {
	return Boolean(report[section]?.summary);
}

// The headings for the nodes in the paths of a table's or a flow's rows.
function stagesOf(listing) {
	return SECTIONS[listing.section].path.slice(0, listing.stages);
}

// A path is the CPU's node, the home, and perhaps the freeing node; or, for a
// move, the two homes. Only a consumer's free is drawn as a cross-node one.
function hueOfStage(listing, { path, consumed, observer }, stage) {
	if (path[0] === null || path[stage] === null || path[stage] === path[0])
		return "local";
	if (observer || (stage === 2 && !consumed))
		return "incidental";
	if (listing.section === "moves")
		return "moved";
	return stage === 2 ? "cross" : "remote";
}

function hueOfRow(listing, row) {
	const hues = row.path.map((_, stage) => hueOfStage(listing, row, stage));

	return ["cross", "remote", "moved", "incidental"].find(hue => hues.includes(hue)) ?? "local";
}

// The section that the first finding concerns, if there is one.
function sectionOfFinding(report) {
	const finding = report.findings?.[0];

	return finding?.kind === "ping_pong" ? "moves" : finding?.section;
}

// The table or flow to open on.
function mostTelling(report, listings) {
	const crossing = listings.filter(listing => listing.crossing.total);

	return listings.find(listing => listing.section === sectionOfFinding(report) && listing.crossing.total + listing.local.total) ??
		crossing.find(listing => listing.crossing.rows.some(row => hueOfRow(listing, row) !== "incidental")) ??
		crossing[0] ?? listings.find(listing => listing.local.total) ?? listings[0];
}
