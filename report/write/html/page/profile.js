// One process, sum or difference, and the choices that all its tabs share: the period, the cost, and whether the
// runtime's frames are folded.

class Profile {
	/** @param {number} id @param {ProcessData} data @param {IndexData} index @param {Names} names */
	constructor(id, data, index, names) {
		this.id = id;
		this.data = data;
		this.summary = data.summary;
		this.index = index;
		this.names = names;
		/** The sites of each space that was recorded, by its id. */
		this.spaces = new Map(
			Object.entries(data.spaces ?? {}).map(([id, own]) => [id, own && new Sites(id, own, names)]),
		);
		this.heap = this.spaces.get("heap");
		/** The heap and the estimated pages together, where those matter. */
		this.combined = data.combined && new Sites("combined", data.combined, names);
		this.threads = data.threads && new CostColumns(data.threads);
		this.moments = momentsOf(data);
		/** @type {Map<Sites, Float64Array[]>} */
		this.held = new Map();
	}

	/** For each moment, what each blamed line held. */
	heldAtMoments(sites = this.heap) {
		if (!sites) return [];
		const held =
			this.held.get(sites) ??
			sites.columns.heldByGroup(this.moments, sites.blamedOfSite, sites.blamedLines.length, sites === this.heap);
		this.held.set(sites, held);
		return held;
	}

	/** The sites to rank by what they hold. Of the heap's own peak, only the heap is known. */
	get leadingSites() {
		return this.combined && (!this.period || spacePeriod(this)) ? this.combined : this.heap;
	}

	/** @returns {Period} */
	get period() {
		const [at, from, to] = ["at", "from", "to"].map((key) => momentNamed(this.moments, state.get(key)));
		if (from && to && this.moments.indexOf(from) < this.moments.indexOf(to)) return { from, to };
		return at ? { to: at } : null;
	}

	/** The one or two ends of the period, with the words that chose them. @returns {MomentChoice[]} */
	get chosenMoments() {
		const { period } = this;
		if (!period) return [];
		const to = { moment: period.to, when: state.get(period.from ? "to" : "at") };
		return period.from ? [{ moment: period.from, when: state.get("from") }, to] : [to];
	}

	/** The costs of the heap's sites in the chosen period. */
	get costs() {
		return this.heap?.columns.during(this.period) ?? {};
	}

	/** @param {Costs} costs */
	offeredCosts(costs = this.costs) {
		// With --at, the live costs would repeat the held ones.
		return rankingCosts().filter((key) => costs[key] && !(COSTS[key].kind === "live" && this.summary.at));
	}

	/** The offered costs, with `first` at the front. @param {CostKey} first */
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

	/** Whether the cost's figures are changes, which get a sign. @param {CostKey} cost */
	isSigned(cost, period = this.period) {
		return Boolean(this.summary.difference) || (Boolean(period?.from) && COSTS[cost].kind !== "counter");
	}

	/** For a button or a column. @param {CostKey} cost */
	shortTitle(cost, period = this.period) {
		if (cost === "peak_bytes" && (period || this.summary.at)) return "Held";
		return cost === "leaked_bytes" && this.data.is_at_exit ? "Leaked" : COSTS[cost].column;
	}

	/** For a heading. @param {CostKey} cost @param {string} grouping Such as ", by thread". */
	title(cost, period = this.period, grouping = "") {
		const { kind, can_rank, title, period_title } = COSTS[cost];
		const subjects = {
			held: period ? "Held" : this.data.held_title,
			live: this.data.live_title,
			counter: period ? period_title : title,
			at_rss: title,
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
		return this.summary.estimated ? " (estimated)" : "";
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
	return data.has_stacks && Boolean(heap?.columns.recorded.peak_bytes);
}
