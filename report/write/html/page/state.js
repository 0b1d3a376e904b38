// What is being looked at. It is all in the URL's fragment, so links, bookmarks and the back button work. Each entry
// of the browser's history also keeps its viewport. The key "view" names the tab.

/** @typedef {Record<string, string | number | null>} Changes Null removes a key. */

/** The keys that are kept when the tab changes. All others are dropped. */
const LASTING_KEYS = ["process", "cost", "at", "from", "to", "runtime", "rss", "theme", "rows"];
const WHOLE_RUN = { at: null, from: null, to: null };
const SAVE_EVERY_MS = 100; // browsers refuse more than 200 changes of the history in 10 s

const state = {
	values: new URLSearchParams(location.hash.slice(1)),
	/** @type {Viewport | null} After a reload or Back: the scroll and focus that the next drawing restores. */
	savedViewport: history.state,
	/** @type {(isTyping: boolean) => void} */
	onChange: () => {},
	saveTimer: 0,

	/** Empty if it is not set. @param {string} key */
	get(key) {
		return this.values.get(key) ?? "";
	},

	/** @param {Changes} changes */
	valuesWith(changes) {
		const values = new URLSearchParams(this.values);
		if ("view" in changes)
			for (const key of [...values.keys()]) if (!LASTING_KEYS.includes(key)) values.delete(key);
		for (const [key, value] of Object.entries(changes)) {
			if (value === null || value === "") values.delete(key);
			else values.set(key, String(value));
		}
		return values;
	},

	/**
	 * A change with a kind gets no new entry in the browser's history. "step" draws the page again, "typing" only
	 * the tab's body, and "drawn" nothing, since the caller draws the change itself.
	 * @param {Changes} changes @param {"step" | "typing" | "drawn"} [kind]
	 */
	set(changes, kind) {
		const values = this.valuesWith(changes);
		if (!kind && String(values) !== String(this.values)) {
			this.save();
			history.pushState(null, "", `#${values}`);
		}
		this.values = values;
		this.saveSoon();
		if (kind !== "drawn") this.onChange(kind === "typing");
	},

	/** Writes the state and the viewport to the history's current entry. */
	save() {
		clearTimeout(this.saveTimer);
		this.saveTimer = 0;
		const fragment = String(this.values) || location.hash ? `#${this.values}` : undefined;
		history.replaceState(this.savedViewport ?? currentViewport(), "", fragment);
	},

	saveSoon() {
		this.saveTimer ||= setTimeout(() => this.save(), SAVE_EVERY_MS);
	},

	/** After Back or Forward, or when the fragment was edited. */
	reread() {
		this.values = new URLSearchParams(location.hash.slice(1));
		this.savedViewport = history.state;
		this.onChange(false);
	},
};

/** @param {Changes} changes @param {...Child} children */
function link(changes, ...children) {
	// Typing changes the state without drawing the links again, so a link updates its address when pressed.
	const refresh = () => element.setAttribute("href", `#${state.valuesWith(changes)}`);
	const click = (/** @type {MouseEvent} */ event) => {
		if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
		event.preventDefault();
		state.set(changes);
	};
	const element = html("a", { click, pointerdown: refresh, "data-focus": JSON.stringify(changes) }, children);
	refresh();
	return element;
}
