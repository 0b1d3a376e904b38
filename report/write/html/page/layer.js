// The sites of the heap, or of the mappings: their stacks, the places that are blamed, and their costs.

class Layer {
	/** @param {string} spaceId @param {LayerData} data @param {Names} names */
	constructor(spaceId, data, names) {
		this.spaceId = spaceId;
		this.data = data;
		this.names = names;
		this.ledger = new Ledger(data);
		/** The lines that are blamed for something. */
		this.places = [...new Set(data.site_places)];
		const indexes = new Map(this.places.map((line, index) => [line, index]));
		this.placeOfSite = new Int32Array(data.site_places.map((line) => indexes.get(line) ?? 0));
		let node = 0;
		/** The innermost node of each site, among those of the data. */
		this.siteNodes = new Int32Array(data.site_steps.map((step) => (node += step)));
		/** @type {Map<string, CallTree>} */
		this.trees = new Map();
		/** A cost of each site, summed for each of `places`. */
		this.byPlace = perColumn((column) => sumByGroup(column, this.placeOfSite, this.places.length));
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
		const { node_lines, node_steps_up, site_places } = this.data;
		const keys = lines.map(({ func }, line) => (byLine ? line : func));
		const kinds = lines.map(({ func }) => functions[func].kind);
		const tree = new CallTree((byLine ? lines : functions).length, site_places.length, node_lines.length);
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
			// What the runtime allocates for itself would have no frame left.
			const isBare = isFolded && !hasFunction[node] && kinds[site_places[site]] === "runtime";
			tree.siteNodes[site] = isBare ? tree.child(shown[node], keys[site_places[site]]) : shown[node];
		});
		return tree;
	}

	/** The ways that lead to one of `places`. @param {number} place @param {boolean} isFolded */
	callersOf(place, isFolded) {
		const line = this.places[place];
		const tree = this.tree("lines", isFolded && this.names.functionAt(line).kind !== "runtime");
		const branch = new BottomUp(tree, line);
		this.placeOfSite.forEach((own, site) => {
			if (own !== place) return;
			let node = tree.siteNodes[site];
			while (node && !this.names.isSamePlace(tree.keys[node], line)) node = tree.parents[node];
			branch.add(site, node);
		});
		return branch;
	}

	/** What must be said wherever whole stacks are shown. */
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
