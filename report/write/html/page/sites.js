// The sites of one space: their stacks, their blamed lines and their costs.

class Sites {
	/** @param {string} spaceId @param {SitesData} data @param {Names} names */
	constructor(spaceId, data, names) {
		this.spaceId = spaceId;
		this.data = data;
		this.names = names;
		this.columns = new CostColumns(data);
		/** Each line that some site is blamed on. A variable named "blamed" is an index in this list. */
		this.blamedLines = [...new Set(data.site_blamed_lines)];
		const indexes = new Map(this.blamedLines.map((line, index) => [line, index]));
		this.blamedOfSite = new Int32Array(data.site_blamed_lines.map((line) => indexes.get(line) ?? 0));
		let node = 0;
		/** By site: its innermost node, as numbered in `data`. */
		this.siteNodes = new Int32Array(data.site_steps.map((step) => (node += step)));
		/** @type {Map<string, CallTree>} */
		this.trees = new Map();
		/** A cost of each site, summed for each of `blamedLines`. */
		this.byBlamedLine = perColumn((column) => sumByGroup(column, this.blamedOfSite, this.blamedLines.length));
	}

	/** @param {"functions" | "lines"} keys @param {boolean} isFolded Without the runtime's frames. */
	tree(keys, isFolded) {
		const tree = this.trees.get(keys + isFolded) ?? this.build(keys === "lines", isFolded);
		this.trees.set(keys + isFolded, tree);
		return tree;
	}

	/** @param {boolean} byLine @param {boolean} isFolded */
	build(byLine, isFolded) {
		const { lines, functions } = this.names;
		const { node_lines, node_steps_up, site_blamed_lines } = this.data;
		const keys = lines.map(({ func }, line) => (byLine ? line : func));
		const kinds = lines.map(({ func }) => functions[func].kind);
		const tree = new CallTree((byLine ? lines : functions).length, site_blamed_lines.length, node_lines.length);
		const shown = tree.nodeOf;
		const hasFunction = new Uint8Array(node_lines.length + 1);
		for (let node = 1; node <= node_lines.length; node++) {
			const line = node_lines[node - 1];
			const parent = node - node_steps_up[node - 1];
			const isHidden = isFolded && kinds[line] === "runtime";
			shown[node] = isHidden ? shown[parent] : tree.child(shown[parent], keys[line]);
			hasFunction[node] = hasFunction[parent] || Number(!isHidden && kinds[line] !== "marker");
		}
		this.siteNodes.forEach((node, site) => {
			// Folding would leave no frame of a stack that is all the runtime's, so its blamed frame is kept.
			const isBare = isFolded && !hasFunction[node] && kinds[site_blamed_lines[site]] === "runtime";
			tree.siteNodes[site] = isBare ? tree.child(shown[node], keys[site_blamed_lines[site]]) : shown[node];
		});
		return tree;
	}

	/** The tree of callers of a blamed line. @param {number} blamed @param {boolean} isFolded */
	callersOf(blamed, isFolded) {
		const line = this.blamedLines[blamed];
		const tree = this.tree("lines", isFolded && this.names.functionAt(line).kind !== "runtime");
		const branch = new BottomUp(tree, line);
		this.blamedOfSite.forEach((own, site) => {
			if (own !== blamed) return;
			let node = tree.siteNodes[site];
			while (node && !this.names.isSameBlamedLine(tree.keys[node], line)) node = tree.parents[node];
			branch.add(site, node);
		});
		return branch;
	}

	/** By blamed line: the names of the groups in which it has this cost. @param {Float64Array} column */
	groupNames(column) {
		const names = new Map(this.data.groups?.map(({ id, name }) => [id, name]));
		const found = this.blamedLines.map(() => new Set());
		this.data.site_groups?.forEach((id, site) => {
			if (column[site] && names.has(id)) found[this.blamedOfSite[site]].add(names.get(id));
		});
		return found.map((own) => [...own].slice(0, 3).join(", ") + (own.size > 3 ? `, and ${own.size - 3} more` : ""));
	}

	/** The warning to show beside whole stacks, if some were cut short for room. */
	pruningNote() {
		const { shortened, stacks, cut } = this.data;
		return (
			shortened > 0 &&
			`For room, ${formatCount(shortened)} of ${counted(stacks, "stack")} have lost inner frames, which ` +
				`"(small calls, joined)" stands for. Each is under ${Number((100 * Math.min(cut, 1)).toPrecision(2))}% of ` +
				"every cost. The totals and the own costs of lines are exact. A function's Self may be too high, and its other costs too low."
		);
	}
}
