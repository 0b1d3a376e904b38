// Keeps the user's scroll position and focus while elements are replaced.
// An element that can have the focus is known by its data-focus, and one that scrolls by its data-pane.

/** @typedef {{top: number, panes: Record<string, number>, focus: string}} Viewport */

const REMEMBERED_FOCI = 50;

/** @type {string[]} The data-focus of what had the focus lately, newest first. */
let recentFoci = [];

function focusKey() {
	return document.activeElement?.getAttribute("data-focus") ?? "";
}

function rememberFocus() {
	recentFoci = [...new Set([focusKey(), ...recentFoci])].filter(Boolean).slice(0, REMEMBERED_FOCI);
}

/** @param {ParentNode} within @param {string} key @returns {HTMLElement | null} */
function elementWithFocusKey(within, key) {
	return within.querySelector(`[data-focus="${CSS.escape(key)}"]`);
}

/** Selectors of the table, the card and so on that an element is in, innermost first. @param {Element} element */
function regionsAround(element) {
	const table = element.closest("[data-table]")?.getAttribute("data-table");
	const card = element.closest(".card[id]")?.id;
	const others = [".controls", ".body", "main", "nav", "header"].filter((region) => element.closest(region));
	return [...(table ? [`[data-table="${table}"]`] : []), ...(card ? [`#${card}`] : []), ...others];
}

/**
 * Replaces elements, and then focuses the new element with the old one's data-focus. If there is none, the focus goes to
 * the innermost region that still exists: to the element last focused there, or else to the first focusable one.
 * @param {() => void} replace
 */
function keepingFocus(replace) {
	const focused = document.activeElement ?? document.body;
	const regions = regionsAround(focused);
	rememberFocus();
	replace();
	if (focused === document.activeElement) return;
	const region = regions.map((selector) => document.querySelector(selector)).find(Boolean);
	if (!(region instanceof HTMLElement)) return;
	const known = recentFoci.map((key) => elementWithFocusKey(region, key)).find(Boolean);
	const successor = known ?? region.querySelector('[tabindex="0"]') ?? region;
	if (successor === region) region.tabIndex = -1;
	if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

function panesOfPage() {
	const panes = [...document.querySelectorAll("[data-pane]")];
	return panes.map((pane) => ({ pane, key: pane.getAttribute("data-pane") ?? "" }));
}

/** @returns {Viewport} */
function currentViewport() {
	const panes = Object.fromEntries(panesOfPage().map(({ pane, key }) => [key, pane.scrollTop]));
	return { top: scrollY, panes, focus: focusKey() };
}

/** @param {Viewport} viewport */
function scrollBackTo({ top, panes }) {
	for (const { pane, key } of panesOfPage()) if (key in panes) pane.scrollTop = panes[key];
	scrollTo(0, top);
}

/**
 * A tab may mark what the user has chosen, such as the box that is zoomed to, with a data-chosen that names it.
 * The key is empty if the element is only the tab's default.
 */
function chosenInTab() {
	const element = document.querySelector("[data-chosen]");
	return { element, key: element?.getAttribute("data-chosen") ?? "" };
}
