// The search field, and what its text matches. The text is the state's "find".

/** @param {string} label */
function searchField(label) {
	const placeholder = `${label}  ( / )`;
	const field = html("input", { type: "search", placeholder, "aria-label": label, "data-focus": "find" });
	field.value = state.get("find");
	field.spellcheck = false;
	field.addEventListener("input", () => state.set({ find: field.value }, "typing"));
	return field;
}

/** Empty if nothing is searched for. */
function searchText() {
	return state.get("find").trim().replace(/\s+/g, " ");
}

/**
 * Returns a function that tells whether any of its arguments contains the search text, ignoring case. A separate
 * number at the end must match whole, so "np.py:13" does not match line 130, nor "rank 3" rank 31.
 */
function searchTest() {
	const text = searchText();
	const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
	const [before, after] = [/^\d+$/.test(text) ? "(?<!\\d)" : "", /(^|[ :])\d+$/.test(text) ? "(?!\\d)" : ""];
	const pattern = new RegExp(before + literal + after, "i");
	return (/** @type {(string | null | undefined)[]} */ ...texts) => texts.some((own) => pattern.test(own ?? ""));
}

/**
 * Whether each line matches, by its label in the page or in the text report. Parameters are not shown, so they count
 * only if the search has a bracket.
 * @param {Names} names
 */
function matchingLines(names) {
	const isFound = searchTest();
	const hasBracket = /[(<]/.test(searchText());
	return names.lines.map((_, line) => {
		const { name, wholeName } = names.functionAt(line);
		const where = names.whereIsLine(line);
		return isFound(`${name} ${where}`) || (hasBracket && isFound(`${name} (${where})`, wholeName));
	});
}

/** The stacks of a space that pass through a match, whether that frame is folded or not. */
class StackSearch {
	/** Null if nothing is searched for. @param {Sites} sites */
	static of(sites) {
		return searchText() ? new StackSearch(sites) : null;
	}

	/** @param {Sites} sites */
	constructor(sites) {
		const { node_lines, node_steps_up } = sites.data;
		this.sites = sites;
		this.lines = matchingLines(sites.names);
		/** By node of the sites' data: whether the node or one of its callers matches. */
		this.passes = new Uint8Array(node_lines.length + 1);
		for (let node = 1; node <= node_lines.length; node++)
			this.passes[node] = this.passes[node - node_steps_up[node - 1]] || Number(this.lines[node_lines[node - 1]]);
	}

	/** A copy of the column, with 0 for the sites that do not match. @param {Float64Array} column */
	keptOf(column) {
		return column.map((cost, site) => (this.passes[this.sites.siteNodes[site]] ? cost : 0));
	}

	/** @param {Costs} costs @returns {Costs} */
	keep(costs) {
		return mapColumns(costs, (column) => this.keptOf(column));
	}

	/**
	 * By node of the tree: whether a matching frame with a non-zero cost is that node, or is folded into it.
	 * @param {CallTree} tree @param {Float64Array} column
	 */
	marks(tree, column) {
		const { node_lines, node_steps_up } = this.sites.data;
		const hasCost = new Uint8Array(node_lines.length + 1);
		const marks = new Uint8Array(tree.parents.length);
		this.sites.siteNodes.forEach((node, site) => {
			if (!column[site]) return;
			hasCost[node] = 1;
			// A stack of nothing but the runtime's frames is shown as one node.
			if (this.passes[node] && tree.siteNodes[site] !== tree.nodeOf[node]) marks[tree.siteNodes[site]] = 1;
		});
		for (let node = node_lines.length; node > 0; node--) {
			hasCost[node - node_steps_up[node - 1]] ||= hasCost[node];
			if (hasCost[node] && this.lines[node_lines[node - 1]]) marks[tree.nodeOf[node]] = 1;
		}
		return marks;
	}

	/** @param {CostKey} cost @param {Float64Array} column Of all sites. @param {boolean} isSigned */
	status(cost, column, isSigned) {
		const found = sumOf(this.keptOf(column));
		const share = isSigned || !sumOf(column) ? "" : ` (${formatShare(found, sumOf(column))})`;
		const text = `Through matches: ${formatCost(cost, found, isSigned)}${share}`;
		return html("b", { class: "matches", role: "status" }, text);
	}
}
