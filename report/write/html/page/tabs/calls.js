// Functions as a list or a call tree, and the callers, callees and lines of the selected one.

const OPENS_ABOVE = 0.2; // a row of the top-down tree starts open above this share of the whole cost
const CALLS_DIRECTIONS = { "": "Functions", down: "Top-down", up: "Bottom-up" };

/** @template Row @param {Names} names @param {(row: Row) => number} funcOf @returns {Column<Row>} */
function functionColumn(names, funcOf, title = "Function") {
	const show = (/** @type {Row} */ row) => functionLabel(names, funcOf(row));
	return nameColumn(title, (row) => names.functions[funcOf(row)].name, show);
}

/** @template Row @param {Profile} profile @param {(row: Row) => number} value @returns {Column<Row>} */
function selfColumn(profile, value) {
	const { cost } = profile;
	const isSigned = profile.isSigned(cost);
	const help = `What the function allocates itself${profile.isFolded ? ", or through the runtime" : ""}`;
	return figureColumn("self", "Self", formatOf(COSTS[cost]), value, { isSigned, help });
}

/** @template Row @param {(row: Row) => number} funcOf */
function selecting(funcOf) {
	return {
		keyOf: funcOf,
		onSelect: (/** @type {Row} */ row) => state.set({ function: funcOf(row) }),
		isSelected: (/** @type {Row} */ row) => String(funcOf(row)) === state.get("function"),
	};
}

/**
 * A search also lists the runtime's functions that are folded, with the costs that they have when they are not.
 * @param {Profile} profile @param {Sites} heap @param {StackSearch | null} search
 */
function functionsTable(profile, heap, search) {
	const { names } = profile;
	const costs = search?.keep(profile.costs) ?? profile.costs;
	const ranking = costs[profile.cost] ?? new Float64Array();
	const count = names.functions.length;
	const matches = new Uint8Array(count).fill(search ? 0 : 1);
	search?.lines.forEach((isFound, line) => isFound && (matches[names.lines[line].func] = 1));
	const isFoundRuntime = names.functions.map(({ kind }, func) => search && matches[func] && kind === "runtime");
	const byFunction = (/** @type {(tree: CallTree) => Float64Array} */ compute) => {
		const usual = compute(heap.tree("functions", profile.isFolded));
		if (!isFoundRuntime.some(Boolean)) return usual;
		return compute(heap.tree("functions", false)).map((cost, func) => (isFoundRuntime[func] ? cost : usual[func]));
	};
	const inclusive = perColumn((column) =>
		byFunction((tree) => tree.inclusive(column, count, (node) => tree.keys[node])),
	);
	const own = byFunction((tree) => {
		const sums = new Float64Array(count);
		tree.sums(ranking).self.forEach((cost, node) => node > 0 && (sums[tree.keys[node]] += cost));
		return sums;
	});
	const costOf = (/** @type {number} */ func, /** @type {Float64Array} */ column) => inclusive(column)[func];
	const columns = costFigures(profile, costs, profile.costsLedBy(profile.cost), costOf);
	const moves = rankingCosts().flatMap((key) => (costs[key] ? [inclusive(costs[key])] : []));
	return table({
		id: "calls",
		scope: "functions",
		sort: "self",
		empty: "No function matches.",
		columns: [functionColumn(names, identity), selfColumn(profile, (func) => own[func]), ...columns],
		// The table's sort is stable, so this order breaks ties in Self.
		rows: [...own.keys()]
			.filter((func) => matches[func] && (own[func] || moves.some((column) => column[func])))
			.sort((a, b) => Math.abs(inclusive(ranking)[b]) - Math.abs(inclusive(ranking)[a])),
		...selecting(identity),
	});
}

/** @param {Profile} profile @param {Sites} heap @param {StackSearch | null} search @param {boolean} isBottomUp */
function treeTable(profile, heap, search, isBottomUp) {
	const { names, cost } = profile;
	const tree = heap.tree("functions", profile.isFolded);
	const costs = search?.keep(profile.costs) ?? profile.costs;
	const keys = profile.costsLedBy(cost);
	const shown = keys.flatMap((key) => costs[key] ?? []);
	const [ranking] = shown;
	const marks = search?.marks(tree, ranking);
	const root = isBottomUp ? BottomUp.root(tree, shown) : new TopDown(tree);
	const whole = root.moved(ranking);
	const childrenOf = (/** @type {Branch} */ branch) =>
		branch.children().filter((child) => shown.some((column) => child.moved(column)));
	const keyOf = (/** @type {Branch} */ branch) => branch.key;
	const show = (/** @type {Branch} */ branch) =>
		span(marks && branch.isMarked(marks) ? "named found" : "named", functionLabel(names, branch.key));
	const figures = costFigures(profile, costs, keys, (/** @type {Branch} */ branch, column) => branch.total(column));
	const own = selfColumn(profile, (/** @type {Branch} */ branch) =>
		branch instanceof TopDown ? tree.sums(ranking).self[branch.node] : 0,
	);
	return table({
		id: "calls",
		scope: [isBottomUp, profile.isFolded, cost, searchText()].join(),
		sort: cost,
		empty: search ? "No stack matches." : "Nothing.",
		columns: [{ ...functionColumn(names, keyOf), show }, ...(isBottomUp ? [] : [own]), ...figures],
		rows: childrenOf(root),
		childrenOf,
		mayHaveChildren: isBottomUp ? (branch) => branch instanceof BottomUp && branch.hasCallers() : undefined,
		startsOpen: (branch, path) =>
			marks
				? ![branch, ...path].some((step) => step.isMarked(marks))
				: !isBottomUp && branch.moved(ranking) > OPENS_ABOVE * whole,
		...selecting(keyOf),
	});
}

/** @param {Profile} profile @param {Sites} heap @param {number} func @param {Float64Array} column */
function neighboursCard(profile, heap, func, column) {
	const { names, cost } = profile;
	const isFolded = profile.isFolded && names.functions[func].kind !== "runtime";
	const tree = heap.tree("functions", isFolded);
	const lineTree = heap.tree("lines", isFolded);
	const { keys, parents } = tree;
	const count = names.functions.length;
	const isSigned = profile.isSigned(cost);
	const [total] = tree.inclusive(column, 1, (node) => (keys[node] === func ? 0 : -1));
	/** @type {(id: string, named: Column<number>, costs: Float64Array, extra: object) => Child} */
	const list = (id, named, costs, extra) => {
		const scale = Math.max(Math.abs(total), greatestOf(costs.map(Math.abs)));
		const value = (/** @type {number} */ row) => costs[row];
		const figures = figureColumn(cost, profile.shortTitle(cost), formatOf(COSTS[cost]), value, { scale, isSigned });
		const rows = [...costs.keys()].filter(value);
		const empty = `No ${id} with this cost.`;
		return table({ id, rows, columns: [named, figures], sort: cost, limit: 6, keyOf: identity, empty, ...extra });
	};
	const callers = tree.inclusive(column, count, (node) => (keys[node] === func ? keys[parents[node]] : -1));
	const callees = tree.inclusive(column, count, (node) => (keys[parents[node]] === func ? keys[node] : -1));
	const lines = lineTree.inclusive(column, names.lines.length, (node) =>
		names.lines[lineTree.keys[node]].func === func ? lineTree.keys[node] : -1,
	);
	const { name, wholeName, path } = names.functions[func];
	const figure = html("b", {}, formatCost(cost, total, isSigned));
	const panel = card(
		"selected",
		name,
		div("signature", wholeName !== name && div("name", wholeName), div("faint", path)),
		html("p", {}, figure, " with all that it calls. ", link({ function: null }, "Close")),
		isFolded !== profile.isFolded &&
			hint("It is the runtime's, so this counts the stacks in which it is folded too."),
		list("callers", functionColumn(names, identity, "Called by"), callers, selecting(identity)),
		list("callees", functionColumn(names, identity, "Calls"), callees, selecting(identity)),
		list("lines", { ...lineColumn(names, identity), title: "Its lines" }, lines, {}),
	);
	return fill(panel, { "data-chosen": func, "data-pane": `function ${func}` });
}

/** @type {Tab} */
const callsTab = {
	id: "calls",
	title: "Call trees",
	hasData: hasStacks,
	followsTime: true,
	controls: (profile) => [
		costChoice(profile),
		choice("direction", "Table", CALLS_DIRECTIONS, state.get("direction"), { "sort-calls": null }),
		runtimeToggle(profile),
		searchField("Filter"),
	],
	body(profile) {
		const { heap, cost, names } = profile;
		const column = profile.costs[cost];
		if (!heap || !column) return [];
		const search = StackSearch.of(heap);
		const direction = state.get("direction");
		const isTree = direction === "down" || direction === "up";
		const func = parseInt(state.get("function"));
		const calls = card(
			"calls",
			costHeading(profile, cost),
			hint(
				search && "Only the stacks that pass through a match are counted. ",
				direction === "up"
					? "A function opens into its callers. "
					: "Costs include all that a function calls, except Self. ",
				"Select one for its callers, callees and lines.",
			),
			warnings([heap.pruningNote()]),
			search?.status(cost, column, profile.isSigned(cost)),
			isTree ? treeTable(profile, heap, search, direction === "up") : functionsTable(profile, heap, search),
		);
		return [
			names.functions[func] ? div("pair with-panel", calls, neighboursCard(profile, heap, func, column)) : calls,
		];
	},
};
