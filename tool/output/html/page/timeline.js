// SPDX-License-Identifier: GPL-2.0
// A chart of rates for each measure, under the share of it that crossed nodes.

const MEASURES = [
	{ section: "pages", name: "pages_freed", hue: "cross", title: "Pages freed across nodes" },
	{ section: "pages", name: "pages_allocated", hue: "remote", title: "Pages allocated remotely" },
	{ section: "access", name: "access_samples", hue: "remote", title: "Remote accesses, in samples" },
	{ section: "slab", name: "slab_freed", hue: "cross", title: "Slab objects freed across nodes" },
	{ section: "slab", name: "slab_allocated", hue: "remote", title: "Slab objects allocated remotely" },
	{ section: "pages", name: "pages_moved", hue: "moved", title: "Pages moved between nodes" },
];

const CHART = { width: 340, top: 16, bottom: 76, height: 92 };

// As in the report's totals, what crossed nodes includes the incidental.
function countsOf(step, measure) {
	const [local, notable, incidental] = step[measure.name];

	return { notable, crossed: notable + incidental, all: local + notable + incidental };
}

function describeIncidental({ notable, crossed }, measure) {
	return `${formatCount(crossed - notable)} ${measure.hue === "cross" ? INCIDENTAL_FREES : INCIDENTAL_USE}`;
}

// Times stay text, to the nanosecond: rounded, they would select the neighbours too.
function chartSteps(timeline, measure) {
	const steps = timeline.map(step => {
		const { start, end } = step;

		return { start, end, seconds: end - start, ...countsOf(step, measure) };
	});
	const last = steps[steps.length - 1], before = steps[steps.length - 2];

	// A run ends with a sliver of an interval, whose rate would set the scale.
	if (before && last.seconds < before.seconds / 2) {
		before.end = steps.pop().end;
		for (const member of ["seconds", "notable", "crossed", "all"])
			before[member] += last[member];
	}
	return steps.filter(step => step.seconds > 0);
}

// A chart is one stop for the Tab key, and the arrow keys move within it.
function moveAlongSteps(event) {
	const { target, currentTarget: { firstChild, lastChild } } = event;
	const next = { ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling, Home: firstChild, End: lastChild };

	if (!(event.key in next) || event.altKey || event.ctrlKey || event.metaKey)
		return;
	event.preventDefault();
	next[event.key]?.focus();
}

// A tip cannot be copied, so the step that has the focus is spelled out in @readout.
function drawStep(step, measure, readout, attributes) {
	const counts = `${formatCount(step.crossed)} of ${formatCount(step.all)} ${SECTIONS[measure.section].unit}`;
	const flag = `--time ${step.start},${step.end}`;
	const tip = [counts, step.crossed > step.notable && describeIncidental(step, measure), flag].filter(Boolean);
	const focus = ({ target }) => {
		for (const other of target.parentNode.children) {
			other.tabIndex = other === target ? 0 : -1;
			other.classList.toggle("chosen", other === target);
		}
		fill(readout, html("div", {}, counts), html("code", { class: "name" }, flag));
	};

	return svg("rect", { class: "target", role: "img", "aria-label": tip.join(", "), tip, on: { focus }, ...attributes });
}

function drawChart(steps, measure, readout) {
	const start = Number(steps[0].start), end = Number(steps[steps.length - 1].end);
	const peak = largest(steps, step => step.all / step.seconds);
	const x = time => (time - start) / (end - start) * CHART.width;
	const y = rate => CHART.bottom - rate / (peak || 1) * (CHART.bottom - CHART.top);
	const area = (hue, member) => svg("path", {
		class: `area ${hue}`,
		opacity: hue === "local" ? 0.45 : 1,
		d: `M0 ${CHART.bottom}` +
			steps.map(step => `V${y(step[member] / step.seconds)}H${x(step.end)}`).join("") +
			`V${CHART.bottom}Z`,
	});
	const target = (step, i) => drawStep(step, measure, readout, {
		x: x(step.start), width: x(step.end) - x(step.start),
		y: CHART.top, height: CHART.bottom - CHART.top, tabindex: i ? -1 : 0,
	});

	return svg("svg", { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "group", "aria-label": measure.title },
		[CHART.top, CHART.bottom].map(level => svg("path", { class: "rule", d: `M0 ${level}H${CHART.width}` })),
		area("local", "all"), area("incidental", "crossed"), area(measure.hue, "notable"),
		svg("g", { on: { keydown: moveAlongSteps } }, steps.map(target)),
		peak > 0 && svg("text", { x: CHART.width, y: CHART.top - 4, "text-anchor": "end" }, `${formatShort(peak)}/s`),
		svg("text", { y: CHART.height - 2 }, `${start.toFixed(1)} s`),
		svg("text", { x: CHART.width, y: CHART.height - 2, "text-anchor": "end" }, `${end.toFixed(1)} s`));
}

function drawMeasure(timeline, measure) {
	const steps = chartSteps(timeline, measure);
	const [notable, crossed, all] = ["notable", "crossed", "all"]
		.map(member => sum(timeline, step => countsOf(step, measure)[member]));
	const hue = 2 * notable < crossed ? "incidental" : measure.hue;
	const readout = html("div", { class: "readout faint" });

	return html("div", { class: "card", id: measure.name },
		html("h3", {}, measure.title),
		html("span", { class: `figure ${crossed ? hue : "local"}` }, formatCount(crossed)),
		measure.hue !== "moved" && all > 0 &&
			html("span", { class: "faint" }, ` of ${formatCount(all)}, or ${formatShare(crossed, all)}`),
		steps.length > 0 && drawChart(steps, measure, readout),
		crossed > notable && html("div", {}, legend({ incidental: describeIncidental({ notable, crossed }, measure) })),
		readout);
}

function drawTimeline(report, pictures) {
	const measured = MEASURES.filter(({ section }) => isMeasured(report, section));

	return !pictures.live && measured.length > 0 && [
		html("div", { class: "grid" }, measured.map(measure => drawMeasure(pictures.timeline, measure))),
		hint("Click a step, or reach it with Tab and the arrow keys, for a --time to copy."),
	];
}
