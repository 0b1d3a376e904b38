// Call stacks as a tree, and the sums over it. Node 0 is the root, and a parent comes before its children.

/**
 * By node. `moved` is like `total`, but sums absolute values, so that changes which cancel out still count.
 * @typedef {{self: Float64Array, total: Float64Array, moved: Float64Array}} Sums
 */

class CallTree {
	/**
	 * @param {number} keyCount A node's key is its function or its line.
	 * @param {number} siteCount @param {number} dataNodeCount
	 */
	constructor(keyCount, siteCount, dataNodeCount) {
		this.keyCount = keyCount;
		this.parents = [0];
		this.keys = [-1];
		this.firstChildren = [0];
		this.nextSiblings = [0];
		this.siteNodes = new Int32Array(siteCount);
		/** By node of the sites' data: the node of this tree that it became, or was folded into. */
		this.nodeOf = new Int32Array(dataNodeCount + 1);
		/** @type {Map<number, number>} Children other than the first: most nodes have no more. */
		this.laterChildren = new Map();
		this.sums = perColumn((column) => this.addUp(column));
		/** @type {{order: Int32Array, sizes: Int32Array} | null} */
		this.walk = null;
	}

	/** The child with that key, which is added if it is new. @param {number} parent @param {number} key */
	child(parent, key) {
		const first = this.firstChildren[parent];
		const known =
			first && (this.keys[first] === key ? first : this.laterChildren.get(parent * this.keyCount + key));
		if (known) return known;
		const node = this.parents.push(parent) - 1;
		this.keys.push(key);
		this.firstChildren.push(0);
		this.nextSiblings.push(first && this.nextSiblings[first]);
		if (first) {
			this.nextSiblings[first] = node;
			this.laterChildren.set(parent * this.keyCount + key, node);
		} else {
			this.firstChildren[parent] = node;
		}
		return node;
	}

	/** @param {number} parent */
	childrenOf(parent) {
		const children = [];
		for (let node = this.firstChildren[parent]; node; node = this.nextSiblings[node]) children.push(node);
		return children;
	}

	/** Adds to each node's figure those of its descendants, in place. @param {Float64Array} figures */
	sumUpwards(figures) {
		const { parents } = this;
		for (let node = parents.length - 1; node > 0; node--) figures[parents[node]] += figures[node];
		return figures;
	}

	/** @param {Float64Array} column A cost of each site. @returns {Sums} */
	addUp(column) {
		const self = sumByGroup(column, this.siteNodes, this.parents.length);
		const hasNegative = column.some((cost) => cost < 0);
		const total = this.sumUpwards(self.slice());
		return { self, total, moved: hasNegative ? this.sumUpwards(self.map((cost) => Math.abs(cost))) : total };
	}

	/** The nodes in preorder, and by node the size of its subtree. */
	preorder() {
		if (this.walk) return this.walk;
		const count = this.parents.length;
		const sizes = new Int32Array(count).fill(1);
		const order = new Int32Array(count);
		const nextPositions = new Int32Array(count).fill(1);
		for (let node = count - 1; node > 0; node--) sizes[this.parents[node]] += sizes[node];
		for (let node = 1; node < count; node++) {
			const position = nextPositions[this.parents[node]];
			nextPositions[this.parents[node]] += sizes[node];
			nextPositions[node] = position + 1;
			order[position] = node;
		}
		return (this.walk = { order, sizes });
	}

	/**
	 * The cost that passes through each group of nodes. A stack counts once, however often it recurses.
	 * @param {Float64Array} column @param {number} groupCount @param {(node: number) => number} groupOf -1 for none.
	 */
	inclusive(column, groupCount, groupOf) {
		const { order, sizes } = this.preorder();
		const { total } = this.sums(column);
		const costs = new Float64Array(groupCount);
		const countedUntil = new Int32Array(groupCount);
		for (let position = 1; position < order.length; position++) {
			const node = order[position];
			const group = groupOf(node);
			if (group < 0 || position < countedUntil[group]) continue;
			costs[group] += total[node];
			countedUntil[group] = position + sizes[node];
		}
		return costs;
	}
}
