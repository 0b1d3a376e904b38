// The table of costs. Code that is not about one cost in particular loops over its rows.

/** @type {Record<CostKey, CostRow>} Filled from the index block when the page starts. */
const COSTS = {};

/** @param {CostRow["kind"]} kind */
function costsOfKind(kind) {
	return Object.keys(COSTS).filter((key) => COSTS[key].kind === kind);
}

/** The costs that tables can be ranked by, in the order of their buttons. */
function rankingCosts() {
	return [...costsOfKind("held"), ...costsOfKind("live"), ...costsOfKind("counter"), ...costsOfKind("at_rss")].filter(
		(key) => COSTS[key].can_rank,
	);
}

/** @param {{is_bytes: boolean}} figure A cost, a total or a budget. */
function formatOf({ is_bytes }) {
	return is_bytes ? formatSize : formatCount;
}

/** @param {CostKey} cost @param {number} value */
function formatCost(cost, value, isSigned = false) {
	return formatOf(COSTS[cost])(value, isSigned);
}
