// What is being looked at. It is all in the URL's fragment, so links, bookmarks and the back button work.

/** @typedef {Record<string, string | number | null>} Changes Null removes a key. */

/** These outlast a change of view. The others belong to one. */
const LASTING_KEYS = ["process", "cost", "at", "from", "to", "runtime", "rss", "theme"];
const WHOLE_RUN = { at: null, from: null, to: null };

const state = {
	values: new URLSearchParams(location.hash.slice(1)),
	/** @type {(isTyping: boolean) => void} */
	onChange: () => {},

	/** Empty if it is not set. @param {string} key */
	get(key) {
		return this.values.get(key) ?? "";
	},

	/** @param {Changes} changes */
	fragmentWith(changes) {
		const values = new URLSearchParams(this.values);
		if ("view" in changes)
			for (const key of [...values.keys()]) if (!LASTING_KEYS.includes(key)) values.delete(key);
		for (const [key, value] of Object.entries(changes)) {
			if (value === null || value === "") values.delete(key);
			else values.set(key, String(value));
		}
		return `#${values}`;
	},

	/** Small steps leave no entry in the history. @param {Changes} changes @param {"step" | "typing"} [kind] */
	set(changes, kind) {
		const fragment = this.fragmentWith(changes);
		this.values = new URLSearchParams(fragment.slice(1));
		if (kind) location.replace(fragment);
		else location.assign(fragment);
		this.onChange(kind === "typing");
	},

	/** After a link was followed, or the fragment was edited. */
	reread() {
		const values = new URLSearchParams(location.hash.slice(1));
		if (String(values) === String(this.values)) return;
		this.values = values;
		this.onChange(false);
	},
};

/** @param {Changes} changes @param {...Child} children */
function link(changes, ...children) {
	// Typing changes the state without drawing every link again.
	const click = () => element.setAttribute("href", state.fragmentWith(changes));
	const element = html("a", { href: state.fragmentWith(changes), click }, children);
	return element;
}
