// One process, and the choices that all its views share: the period, the cost, and whether the runtime is folded.

class Profile {
	/** @param {number} id @param {ProcessData} data @param {IndexData} index @param {Names} names */
	constructor(id, data, index, names) {
		this.id = id;
		this.data = data;
		this.facts = data.facts;
		this.index = index;
		this.names = names;
		/** The sites of each space that was recorded, by its id. */
		this.spaces = new Map(
			Object.entries(data.spaces ?? {}).map(([id, own]) => [id, own && new Layer(id, own, names)]),
		);
		this.heap = this.spaces.get("heap");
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
		return rankingCosts().filter((key) => costs[key] && !(COSTS[key].kind === "live" && this.facts.at));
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
		return Boolean(this.facts.difference) || (Boolean(period?.from) && COSTS[cost].kind !== "counter");
	}

	/** For a button or a column. @param {CostKey} cost */
	shortTitle(cost, period = this.period) {
		if (cost === "peak_bytes" && (period || this.facts.at)) return "Held";
		return cost === "leaked_bytes" && this.data.is_at_exit ? "Leaked" : COSTS[cost].column;
	}

	/** For a heading. @param {CostKey} cost @param {string} grouping Such as ", by thread". */
	title(cost, period = this.period, grouping = "") {
		const { kind, can_rank, title, period_title } = COSTS[cost];
		const subjects = {
			held: period ? "Held" : this.data.held_title,
			live: this.data.live_title,
			counter: period ? period_title : title,
		};
		const subject = can_rank ? subjects[kind] : "";
		return (
			subject +
			periodPhrase(cost, period) +
			grouping +
			changeMark(this.isSigned(cost, period)) +
			this.estimateMark
		);
	}

	get estimateMark() {
		return this.facts.estimated ? " (estimated)" : "";
	}
}

/** " at dump 2", for a heading. @param {CostKey} cost @param {Period} period */
function periodPhrase(cost, period) {
	if (period?.from) return ` from ${period.from.label} to ${period.to.label}`;
	return period ? ` ${COSTS[cost].kind === "counter" ? "up to" : "at"} ${period.to.label}` : "";
}

/** @param {boolean} isSigned */
function changeMark(isSigned) {
	return isSigned ? ": change" : "";
}

/** @param {Profile} profile */
function hasStacks({ heap, data }) {
	return data.has_stacks && Boolean(heap?.ledger.recorded.peak_bytes);
}
