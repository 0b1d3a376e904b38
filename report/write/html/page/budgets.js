// The verdicts on budgets: that of the whole run, and that of one of its processes.

/** By how much a figure is over its limit. @param {BudgetData["uses"][0]} use */
function excessOf(use) {
	return use ? use[0] - use[1] : 0;
}

/** The processes that are over a budget's limit, the furthest first. @param {BudgetData} budget */
function processesOver({ uses }) {
	const excess = uses.map(excessOf);
	return [...excess.keys()].filter((id) => excess[id] > 0).sort((a, b) => excess[b] - excess[a]);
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

/** With --merge, it is the sum that is judged. @param {IndexData} index */
function judgesEachProcess({ job, main }) {
	return Boolean(job) && main >= 0;
}

/** Each names the process that is furthest over the limit, or nearest to it. @param {IndexData} index */
function runBudgetTiles(index) {
	const tiles = index.budgets.map((budget) => {
		const { verdict, process, value, limit, doubts } = budget;
		const over = judgesEachProcess(index) ? processesOver(budget) : [];
		const name = over.length && blockOf(over[0]) ? link(toProcess(over[0]), process) : process;
		return budgetTile(budget, verdict, [
			process && span("", `${budgetFigures(budget, [value, limit])} in `, name),
			over.length > 1 && `${formatCount(over.length)} processes are over their limit`,
			...doubts,
		]);
	});
	return tiles.length > 0 && div("tiles", tiles);
}

/** A process is not said to keep a budget while anything about the run is in doubt. @param {Profile} profile */
function processBudgetTiles({ id, index }) {
	if (!judgesEachProcess(index)) return id === index.main && runBudgetTiles(index);
	const tiles = index.budgets.map((budget) => {
		const use = budget.uses[id];
		const verdict = excessOf(use) > 0 ? budget.verdict : use && !budget.doubts.length ? "kept" : "unknown";
		const isRunsToo = verdict === budget.verdict && !budget.doubts.length;
		return budgetTile(budget, verdict, [
			use ? `${budgetFigures(budget, use)} in this process` : "this process was not judged",
			!isRunsToo && link({ view: "job" }, `for the whole run it is ${budget.verdict}`),
		]);
	});
	return tiles.length > 0 && div("tiles", tiles);
}
