// Builds elements. Text only ever becomes text nodes and attribute values, so none is taken for markup.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes
 *   A function listens for the event of its name. What is false or missing is left out.
 */

/**
 * @template {Element} T
 * @param {T} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children = []) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function") element.addEventListener(name, value);
		else if (value !== false && value !== null && value !== undefined)
			element.setAttribute(name, printable(String(value)));
	}
	for (const child of children.flat())
		if (child) element.append(typeof child === "string" ? printable(child) : child);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {...(Child | Child[])} children
 */
function html(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
function svg(tag, attributes = {}, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} className @param {...(Child | Child[])} children */
function div(className, ...children) {
	return html("div", { class: className }, ...children);
}

/** @param {string} className @param {...(Child | Child[])} children */
function span(className, ...children) {
	return html("span", { class: className }, ...children);
}

/** @param {...Child} children */
function hint(...children) {
	return html("p", { class: "hint" }, children);
}

/** Shown in place of an empty table or picture. @param {string} text */
function emptyNote(text) {
	return html("p", { class: "empty" }, text);
}

/** A box of caveats, without repeats. False if there are none. @param {(string | false | null | undefined)[]} sentences */
function warnings(sentences) {
	const items = [...new Set(sentences)].flatMap((sentence) => (sentence ? [html("li", {}, sentence)] : []));
	return items.length > 0 && html("ul", { class: "warnings" }, items);
}

/** @param {string} id @param {string} title @param {...(Child | Child[])} children */
function card(id, title, ...children) {
	return html("section", { class: "card", id }, html("h2", {}, title), ...children);
}

/** One large figure. @param {string} label @param {string} figure @param {Child} [detail] */
function tile(label, figure, detail, tone = "") {
	// A no-break space keeps a figure and its unit on one line.
	if (typeof detail === "string") detail = detail.replace(/(\d) (?=([KMGTPE]i)?B\b|s\b)/g, "$1\u00a0");
	const large = html("div", { class: `figure ${tone}`, style: `--letters:${figure.length}` }, figure);
	return html("div", { class: "tile", "data-tile": label }, div("label", label), large, div("detail", detail));
}

/** One entry of a legend. @param {string} colour The classes of its swatch. @param {Child} label */
function legendKey(colour, label) {
	return span("key", span(`swatch ${colour}`), label);
}

/** The CSS class that colours a change. @param {number} change */
function toneOf(change) {
	return change > 0 ? "more" : change < 0 ? "less" : "";
}

/** @param {number} fraction */
function percent(fraction) {
	return `${(100 * fraction).toFixed(4)}%`;
}

/**
 * A listener for keys that are pressed without Ctrl, Alt or Meta.
 * @param {Record<string, (event: KeyboardEvent) => void>} actions By the key's name.
 */
function onKeys(actions) {
	return (/** @type {KeyboardEvent} */ event) => {
		if (event.ctrlKey || event.altKey || event.metaKey || event.defaultPrevented || !actions[event.key]) return;
		event.preventDefault();
		actions[event.key](event);
	};
}
