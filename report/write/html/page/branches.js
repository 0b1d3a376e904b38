// A call tree read in either direction. Branches are made only as they are opened.

/** @typedef {TopDown | BottomUp} Branch */

/** A node of the tree. Its children are its callees. */
class TopDown {
	/** @param {CallTree} tree */
	constructor(tree, node = 0) {
		this.tree = tree;
		this.node = node;
		this.key = tree.keys[node];
	}

	/** @param {Float64Array} column */
	total(column) {
		return this.tree.sums(column).total[this.node];
	}

	/** @param {Float64Array} column */
	moved(column) {
		return this.tree.sums(column).moved[this.node];
	}

	/** @param {Uint8Array} marks By node. */
	isMarked(marks) {
		return marks[this.node] > 0;
	}

	/** @returns {Branch[]} */
	children() {
		return this.tree.childrenOf(this.node).map((node) => new TopDown(this.tree, node));
	}
}

/** The sites whose stacks end in the same frames. Its children split those sites by the next caller. */
class BottomUp {
	/** @param {CallTree} tree @param {number} key */
	constructor(tree, key) {
		this.tree = tree;
		this.key = key;
		/** @type {number[]} */
		this.sites = [];
		/** @type {number[]} For each site, the outermost of the shared frames; 0 in the root. */
		this.nodes = [];
	}

	/** The root, with the sites that have any of these costs. @param {CallTree} tree @param {Float64Array[]} columns */
	static root(tree, columns) {
		const root = new BottomUp(tree, -1);
		tree.siteNodes.forEach((_, site) => columns.some((column) => column[site]) && root.add(site, 0));
		return root;
	}

	/** @param {number} site @param {number} node */
	add(site, node) {
		this.sites.push(site);
		this.nodes.push(node);
	}

	/** The next caller in the stack of the i-th site, or 0. @param {number} i */
	callerAt(i) {
		return this.key < 0 ? this.tree.siteNodes[this.sites[i]] : this.tree.parents[this.nodes[i]];
	}

	hasCallers() {
		return this.sites.some((_, i) => this.callerAt(i));
	}

	/** @param {Uint8Array} marks By node. */
	isMarked(marks) {
		return this.nodes.some((node) => node && marks[node]);
	}

	/** @param {Float64Array} column */
	total(column) {
		let sum = 0;
		for (const site of this.sites) sum += column[site];
		return sum;
	}

	/** @param {Float64Array} column */
	moved(column) {
		let sum = 0;
		for (const site of this.sites) sum += Math.abs(column[site]);
		return sum;
	}

	/** @returns {Branch[]} */
	children() {
		const { keys } = this.tree;
		/** @type {Map<number, BottomUp>} */
		const children = new Map();
		this.sites.forEach((site, i) => {
			const node = this.callerAt(i);
			if (!node) return;
			let child = children.get(keys[node]);
			if (!child) children.set(keys[node], (child = new BottomUp(this.tree, keys[node])));
			child.add(site, node);
		});
		return [...children.values()];
	}
}
