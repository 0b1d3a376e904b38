// One process, and the choices that all its views share: the period, the cost, and whether the runtime is folded.

/** @type {CostKey[]} In the order in which they are offered. */
const MAIN_COSTS = ["peak_bytes", "leaked_bytes", "allocs", "allocated_bytes", "temporary"];

class Profile {
	/** @param {number} id @param {ProcessData} data @param {IndexData} index @param {Names} names */
	constructor(id, data, index, names) {
		this.id = id;
		this.data = data;
		this.facts = data.facts;
		this.index = index;
		this.names = names;
		this.heap = data.heap && new Layer(data.heap, names);
		this.mappings = data.mappings && new Layer(data.mappings, names);
		this.threads = data.threads && new Ledger(data.threads);
		this.stops = stopsOf(data);
		/** @type {Float64Array[] | null} */
		this.held = null;
	}

	/** For each stop, what each of the heap's places held. */
	heldAtStops() {
		const { heap } = this;
		return (this.held ??= heap ? heap.ledger.heldByGroup(this.stops, heap.placeOfSite, heap.places.length) : []);
	}

	/** @returns {Period} */
	get period() {
		const [at, from, to] = ["at", "from", "to"].map((key) => stopNamed(this.stops, state.get(key)));
		if (from && to && this.stops.indexOf(from) < this.stops.indexOf(to)) return { from, to };
		return at ? { to: at } : null;
	}

	/** The one or two ends of the period, with the words that chose them. @returns {Spot[]} */
	get spots() {
		const { period } = this;
		if (!period) return [];
		const to = { stop: period.to, when: state.get(period.from ? "to" : "at") };
		return period.from ? [{ stop: period.from, when: state.get("from") }, to] : [to];
	}

	/** Those of the heap's sites. */
	get costs() {
		return this.heap?.ledger.during(this.period) ?? {};
	}

	/** @param {Costs} costs */
	offeredCosts(costs = this.costs) {
		// In a page of one moment, what is live is what is held.
		return MAIN_COSTS.filter((key) => costs[key] && !(key === "leaked_bytes" && this.facts.at));
	}

	/** That one, and then the others on offer. @param {CostKey} first */
	costsLedBy(first) {
		return [first, ...this.offeredCosts().filter((key) => key !== first)];
	}

	get cost() {
		const offered = this.offeredCosts();
		return offered.find((key) => key === (state.get("cost") || this.index.cost)) ?? offered[0];
	}

	get isFolded() {
		return state.get("runtime") !== "shown";
	}

	/** Whether its figures are changes. @param {CostKey} cost */
	isSigned(cost, period = this.period) {
		return Boolean(this.facts.difference) || (Boolean(period?.from) && !COUNTERS.includes(cost));
	}

	/** For a button or a column. @param {CostKey} cost */
	shortTitle(cost, period = this.period) {
		/** @type {Record<CostKey, string>} */
		const titles = {
			peak_bytes: period || this.facts.at ? "Held" : "Peak",
			leaked_bytes: this.data.live_title === "Live at exit" ? "Leaked" : "Live",
			allocs: "Calls",
			allocated_bytes: "Allocated",
			temporary: "Temporary",
			peak_blocks: "Blocks",
			leaked_blocks: "Blocks",
			suppressed_bytes: "Suppressed",
			suppressed_blocks: "Blocks",
		};
		return titles[cost];
	}

	/** For a heading. @param {CostKey} cost */
	title(cost, period = this.period) {
		/** @type {Partial<Record<CostKey, string>>} */
		const titles = {
			peak_bytes: period ? "Held" : this.data.held_title,
			leaked_bytes: this.data.live_title,
			allocs: "Allocations",
			allocated_bytes: period ? "Allocated" : "Allocated in all",
			temporary: "Temporary allocations",
		};
		let title = titles[cost] ?? "";
		if (period?.from) title += ` from ${period.from.label} to ${period.to.label}`;
		else if (period) title += ` ${COUNTERS.includes(cost) ? "up to" : "at"} ${period.to.label}`;
		return title + (this.isSigned(cost, period) ? ": change" : "") + this.estimateMark;
	}

	get estimateMark() {
		return this.facts.estimated ? " (estimated)" : "";
	}
}

/** @param {Profile} profile */
function hasStacks({ heap, facts }) {
	return Boolean(heap?.ledger.recorded.peak_bytes) && facts.state !== "snapshot";
}
