// SPDX-License-Identifier: GPL-2.0
// Elements and controls. Data enters the page only through append() and tips,
// as text, and never as markup.

const SVG = "http://www.w3.org/2000/svg";
const tips = new WeakMap();
const keys = new WeakMap();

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

// Beside attributes, "style" is an object, "tip" a list of lines, "on" an
// object of event handlers, and "key" any value that names the element to fill().
function build(element, { style = {}, on = {}, tip, key, ...attributes }, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	for (const [name, value] of Object.entries(style))
		element.style.setProperty(name, value);
	for (const [name, handler] of Object.entries(on))
		element.addEventListener(name, handler);
	if (tip)
		tips.set(element, tip);
	if (key)
		keys.set(element, key);
	return append(element, children);
}

function html(tag, attributes, ...children) {
	return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
	return build(document.createElementNS(SVG, tag), attributes, children);
}

// The keyboard's focus passes to the new element that has the old one's key.
function fill(element, ...children) {
	const key = element.contains(document.activeElement) && keys.get(document.activeElement);

	element.replaceChildren();
	append(element, children);
	if (key)
		[...element.querySelectorAll("*")].find(other => keys.get(other) === key)?.focus();
}

function card(...children) {
	return html("div", { class: "card" }, children);
}

function note(...children) {
	return html("p", { class: "faint" }, children);
}

// How to work the page, which is of no use on paper.
function hint(text) {
	return html("p", { class: "faint hint" }, text);
}

function legend(entries) {
	return html("span", { class: "legend" },
		Object.entries(entries).map(([hue, text]) => html("span", { class: hue }, text)));
}

// A row of buttons, of which that for @first is pressed at once.
function choice(items, label, choose, first = items[0]) {
	const buttons = items.map(item =>
		html("button", { on: { click: () => press(item) } }, label(item)));

	function press(item) {
		buttons.forEach((button, i) => button.setAttribute("aria-pressed", items[i] === item));
		choose(item);
	}

	press(first);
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
		on: { input: event => change(event.target.value.trim()) },
	});
}

function matches(text, search) {
	return inert(text).toLowerCase().includes(search.toLowerCase());
}

// Shows the tip of what the pointer is on, or of what the keyboard has reached.
function showTips() {
	const tip = html("div", { id: "tip", hidden: "" });
	const show = (element, x, y) => {
		const lines = tips.get(element);

		tip.hidden = !lines;
		if (!lines)
			return;
		tip.textContent = lines.map(inert).join("\n");
		tip.style.left = "0";
		tip.style.left = Math.max(0, Math.min(x, innerWidth - tip.offsetWidth - 20)) + "px";
		tip.style.top = Math.min(y, innerHeight - tip.offsetHeight) + "px";
	};
	const showAtFocus = () => {
		const element = document.querySelector(":focus-visible");
		const { left, bottom } = element?.getBoundingClientRect() ?? {};

		show(bottom > 0 && bottom <= innerHeight ? element : null, left, bottom + 4);
	};

	document.body.append(tip);
	document.addEventListener("pointermove", event => show(event.target, event.clientX + 14, event.clientY + 16));
	for (const type of ["focusin", "focusout", "scroll"])
		document.addEventListener(type, showAtFocus);
}

// Paper does not scroll, so the style shrinks a table that would not fit on it.
function measureTables() {
	for (const table of document.querySelectorAll(".scroll > table")) {
		table.classList.add("narrowest");
		table.style.setProperty("--ems", table.offsetWidth / parseFloat(getComputedStyle(table).fontSize));
		table.classList.remove("narrowest");
	}
}
