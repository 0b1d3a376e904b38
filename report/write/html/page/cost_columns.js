// The costs of rows, such as stacks or tags: over the whole run, at a moment, or between two. The rules are those
// of --at and --between. At a moment, the "peak" costs are what was live then.

/** @typedef {Partial<Record<CostKey, Float64Array>>} Costs A column for each cost that is known. */

/** @param {Costs} costs @param {(column: Float64Array, key: CostKey) => Float64Array | undefined} change @returns {Costs} */
function mapColumns(costs, change) {
	return Object.fromEntries(Object.entries(costs).map(([key, column]) => [key, column && change(column, key)]));
}

/** @param {Float64Array} a @param {ArrayLike<number>} b */
function subtractColumns(a, b) {
	return a.map((value, row) => value - b[row]);
}

/** @param {ArrayLike<number>} column @param {Int32Array} groupOfRow @param {number} groupCount */
function sumByGroup(column, groupOfRow, groupCount) {
	const sums = new Float64Array(groupCount);
	for (let row = 0; row < column.length; row++) sums[groupOfRow[row]] += column[row];
	return sums;
}

/** Caches a function's result for each column. @template T @param {(column: Float64Array) => T} compute */
function perColumn(compute) {
	/** @type {WeakMap<Float64Array, T>} */
	const known = new WeakMap();
	return (/** @type {Float64Array} */ column) => {
		const value = known.get(column) ?? compute(column);
		known.set(column, value);
		return value;
	};
}

class CostColumns {
	/** @param {CostColumnsData} data */
	constructor({ costs, suppressed, changes }) {
		/** @type {Costs} */
		this.recorded = Object.fromEntries(
			Object.entries(costs).map(([key, column]) => [key, new Float64Array(column)]),
		);
		this.suppressed = suppressed;
		this.changes = changes;
		/** @type {{key: string, costs: Costs} | null} */
		this.last = null;
	}

	/** Caches the last result, so that perColumn's caches stay valid too. @param {Period} period */
	during(period) {
		const key = `${period?.from?.id} ${period?.to.id}`;
		if (this.last?.key !== key) this.last = { key, costs: this.compute(period) };
		return this.last.costs;
	}

	/** @param {Period} period @returns {Costs} */
	compute(period) {
		const { recorded, suppressed } = this;
		if (!period)
			return mapColumns(recorded, (all, key) => (suppressed[key] ? subtractColumns(all, suppressed[key]) : all));
		const later = this.at(period.to);
		if (!period.from) return later;
		const earlier = this.at(period.from);
		return mapColumns(later, (column, key) => earlier[key] && subtractColumns(column, earlier[key]));
	}

	/** @param {Moment} moment @returns {Costs} */
	at(moment) {
		if (moment.kind === "peak")
			return Object.fromEntries(costsOfKind("held").map((key) => [key, this.recorded[key]]));
		const column = (/** @type {CostKey} */ key) =>
			moment.kind === "end" ? this.recorded[key] : this.replay(key, moment.savedIndex);
		return {
			peak_bytes: column("leaked_bytes"),
			peak_blocks: column("leaked_blocks"),
			...Object.fromEntries(costsOfKind("counter").map((key) => [key, column(key)])),
		};
	}

	/** Sums the changes of a cost up to a moment of the history. @param {CostKey} key @param {number} lastSaved */
	replay(key, lastSaved) {
		const recorded = this.recorded[key];
		if (!recorded) return undefined;
		const column = new Float64Array(recorded.length);
		const { moment: saved = [], row = [], [key]: amounts = [] } = this.changes ?? {};
		for (let i = 0; i < amounts.length && saved[i] <= lastSaved; i++) column[row[i]] += amounts[i];
		return column;
	}

	/**
	 * What each group of rows held at each moment, in one pass over the changes.
	 * @param {Moment[]} moments @param {Int32Array} groupOfRow @param {number} groupCount
	 * @param {boolean} knowsPeak If not, the moment before stands in for the heap's peak.
	 */
	heldByGroup(moments, groupOfRow, groupCount, knowsPeak = true) {
		const { moment: saved = [], row = [], leaked_bytes: amounts = [] } = this.changes ?? {};
		const running = new Float64Array(groupCount);
		let next = 0;
		return moments.map((moment) => {
			for (; next < amounts.length && saved[next] <= moment.savedIndex; next++)
				running[groupOfRow[row[next]]] += amounts[next];
			if (moment.kind === "saved" || (moment.kind === "peak" && !knowsPeak)) return running.slice();
			return sumByGroup(this.at(moment).peak_bytes ?? [], groupOfRow, groupCount);
		});
	}
}
