// Tiles with the result of each budget, for the whole run or for one process.

/** By how much a figure is over its limit. @param {BudgetData["uses"][0]} use */
function overrunOf(use) {
	return use ? use[0] - use[1] : 0;
}

/** The processes that are over a budget's limit, the furthest first. @param {BudgetData} budget */
function processesOver({ uses }) {
	const overruns = uses.map(overrunOf);
	return [...overruns.keys()].filter((id) => overruns[id] > 0).sort((a, b) => overruns[b] - overruns[a]);
}

/** "61.0 MiB of 20.0 MiB" @param {BudgetData} budget @param {(number | null)[]} use */
function budgetFigures(budget, [value, limit]) {
	const format = formatOf(budget);
	return `${ifKnown(value, format)}${budget.estimated ? " (estimated)" : ""} of ${ifKnown(limit, format)}`;
}

/** @param {BudgetData} budget @param {string} verdict @param {Child[]} details */
function budgetTile({ option, budget }, verdict, details) {
	const parts = details.filter(Boolean).flatMap((detail, i) => (i ? ["; ", detail] : [detail]));
	return tile(`--${option} ${budget}`, verdict, span("", parts), verdict === "kept" ? "" : "more");
}

/** With --merge, the budgets apply to the sum instead. @param {IndexData} index */
function checksEachProcess({ job, main }) {
	return Boolean(job) && main >= 0;
}

/** Each tile names the process that is furthest over the limit, or nearest to it. @param {IndexData} index */
function runBudgetTiles(index) {
	const tiles = index.budgets.map((budget) => {
		const { verdict, process, value, limit, doubts: blockers } = budget;
		const over = checksEachProcess(index) ? processesOver(budget) : [];
		const name = over.length && blockOf(over[0]) ? link(toProcess(over[0]), process) : process;
		return budgetTile(budget, verdict, [
			process && span("", `${budgetFigures(budget, [value, limit])} in `, name),
			over.length > 1 && `${formatCount(over.length)} processes are over their limit`,
			...blockers,
		]);
	});
	return tiles.length > 0 && div("tiles", tiles);
}

/** While the run has a blocker for a budget, no process is said to keep that budget. @param {Profile} profile */
function processBudgetTiles({ id, index }) {
	if (!checksEachProcess(index)) return id === index.main && runBudgetTiles(index);
	const tiles = index.budgets.map((budget) => {
		const use = budget.uses[id];
		const verdict = overrunOf(use) > 0 ? budget.verdict : use && !budget.doubts.length ? "kept" : "unknown";
		const isRunsToo = verdict === budget.verdict && !budget.doubts.length;
		return budgetTile(budget, verdict, [
			use ? `${budgetFigures(budget, use)} in this process` : "this process was not judged",
			!isRunsToo && link({ view: "job" }, `for the whole run it is ${budget.verdict}`),
		]);
	});
	return tiles.length > 0 && div("tiles", tiles);
}
