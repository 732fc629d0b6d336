// SPDX-License-Identifier: GPL-2.0
// Elements and controls. Data enters the page only through append() and tips,
// as text, and never as markup.

const SVG = "http://www.w3.org/2000/svg";
const tips = new WeakMap();

// Spells out, as the text report does, what could hide or reorder a name.
function inert(text) {
	return String(text).replace(/[\p{Cc}\p{Cf}\u2028\u2029]/gu, character =>
		Array.from(new TextEncoder().encode(character),
			byte => "\\x" + byte.toString(16).padStart(2, "0")).join(""));
}

function append(element, children) {
	for (const child of children.flat(Infinity)) {
		if (child !== null && child !== undefined && child !== false)
			element.append(child instanceof Node ? child : inert(child));
	}
	return element;
}

// Beside attributes, "style" is an object, "tip" a list of lines, and "on" an
// object of event handlers.
function build(element, { style = {}, on = {}, tip, ...attributes }, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	for (const [name, value] of Object.entries(style))
		element.style.setProperty(name, value);
	for (const [name, handler] of Object.entries(on))
		element.addEventListener(name, handler);
	if (tip)
		tips.set(element, tip);
	return append(element, children);
}

function html(tag, attributes, ...children) {
	return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
	return build(document.createElementNS(SVG, tag), attributes, children);
}

function fill(element, ...children) {
	element.replaceChildren();
	append(element, children);
}

function card(...children) {
	return html("div", { class: "card" }, children);
}

function note(...children) {
	return html("p", { class: "faint" }, children);
}

function legend(entries) {
	return html("span", { class: "legend" },
		Object.entries(entries).map(([hue, text]) => html("span", { class: hue }, text)));
}

// A row of buttons, of which the first is pressed at once.
function choice(items, label, choose) {
	const buttons = items.map(item =>
		html("button", { on: { click: () => press(item) } }, label(item)));

	function press(item) {
		buttons.forEach((button, i) => button.setAttribute("aria-pressed", items[i] === item));
		choose(item);
	}

	press(items[0]);
	return html("span", { class: "choice" }, buttons);
}

function checkbox(text, checked, change) {
	const input = html("input", { type: "checkbox", on: { change: () => change(input.checked) } });

	input.checked = checked;
	return html("label", {}, input, " ", text);
}

function searchBox(change) {
	return html("input", {
		type: "search", placeholder: "Search", "aria-label": "Search",
		on: { input: event => change(event.target.value.toLowerCase()) },
	});
}

function matches(text, search) {
	return inert(text).toLowerCase().includes(search);
}

function followPointerWithTips() {
	const tip = html("div", { id: "tip", hidden: "" });

	document.body.append(tip);
	document.addEventListener("pointermove", event => {
		const lines = tips.get(event.target);

		tip.hidden = !lines;
		if (!lines)
			return;
		tip.textContent = lines.map(inert).join("\n");
		tip.style.left = "0";
		tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)) + "px";
		tip.style.top = Math.min(event.clientY + 16, innerHeight - tip.offsetHeight) + "px";
	});
}
