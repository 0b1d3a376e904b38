// A call tree read in either direction. Branches are made only as they are opened.

/** @typedef {TopDown | BottomUp} Branch */

/** Its children are what it calls. */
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

	/** @returns {Branch[]} */
	children() {
		return this.tree.childrenOf(this.node).map((node) => new TopDown(this.tree, node));
	}
}

/** Its children are its callers. It stands for some sites, and how far outwards each one's stack has been read. */
class BottomUp {
	/** @param {CallTree} tree @param {number} key */
	constructor(tree, key) {
		this.tree = tree;
		this.key = key;
		/** @type {number[]} */
		this.sites = [];
		/** @type {number[]} */
		this.callers = [];
	}

	/** Of the sites that have any of these costs. @param {CallTree} tree @param {Float64Array[]} columns */
	static root(tree, columns) {
		const root = new BottomUp(tree, -1);
		tree.siteNodes.forEach((node, site) => columns.some((column) => column[site]) && root.add(site, node));
		return root;
	}

	/** @param {number} site @param {number} caller */
	add(site, caller) {
		this.sites.push(site);
		this.callers.push(caller);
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
		const { keys, parents } = this.tree;
		/** @type {Map<number, BottomUp>} */
		const children = new Map();
		this.callers.forEach((node, i) => {
			if (!node) return;
			let child = children.get(keys[node]);
			if (!child) children.set(keys[node], (child = new BottomUp(this.tree, keys[node])));
			child.add(this.sites[i], parents[node]);
		});
		return [...children.values()];
	}
}
