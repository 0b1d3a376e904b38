// Call stacks as a tree, and the sums over it. Node 0 is the root, and a parent comes before its children.

/**
 * By node. What moved is the sum of the sizes of the changes, so those that cancel out still count.
 * @typedef {{self: Float64Array, total: Float64Array, moved: Float64Array}} Sums
 */

class CallTree {
	/**
	 * @param {number} keyCount A node's key is its function or its line.
	 * @param {number} siteCount @param {number} layerNodeCount
	 */
	constructor(keyCount, siteCount, layerNodeCount) {
		this.keyCount = keyCount;
		this.parents = [0];
		this.keys = [-1];
		this.firstChildren = [0];
		this.nextSiblings = [0];
		this.siteNodes = new Int32Array(siteCount);
		/** For each node of the layer, the one here that it is, or is folded into. */
		this.nodeOf = new Int32Array(layerNodeCount + 1);
		/** @type {Map<number, number>} Children other than the first: most nodes have no more. */
		this.laterChildren = new Map();
		this.sums = perColumn((column) => this.addUp(column));
		/** @type {{order: Int32Array, sizes: Int32Array} | null} */
		this.walk = null;
	}

	/** Adds it if it is new. @param {number} parent @param {number} key */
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

	/** Adds to each node's figure those below it. @param {Float64Array} figures */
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

	/** The nodes in an order in which each is followed by all below it, and how many that makes. */
	preorder() {
		if (this.walk) return this.walk;
		const count = this.parents.length;
		const sizes = new Int32Array(count).fill(1);
		const order = new Int32Array(count);
		const nextPlaces = new Int32Array(count).fill(1);
		for (let node = count - 1; node > 0; node--) sizes[this.parents[node]] += sizes[node];
		for (let node = 1; node < count; node++) {
			const place = nextPlaces[this.parents[node]];
			nextPlaces[this.parents[node]] += sizes[node];
			nextPlaces[node] = place + 1;
			order[place] = node;
		}
		return (this.walk = { order, sizes });
	}

	/**
	 * The cost that passes through each group of nodes. A stack counts once, however often it recurses.
	 * @param {Float64Array} column @param {number} groupCount @param {(node: number) => number} groupOf Or -1.
	 */
	inclusive(column, groupCount, groupOf) {
		const { order, sizes } = this.preorder();
		const { total } = this.sums(column);
		const costs = new Float64Array(groupCount);
		const countedUntil = new Int32Array(groupCount);
		for (let place = 1; place < order.length; place++) {
			const node = order[place];
			const group = groupOf(node);
			if (group < 0 || place < countedUntil[group]) continue;
			costs[group] += total[node];
			countedUntil[group] = place + sizes[node];
		}
		return costs;
	}
}
