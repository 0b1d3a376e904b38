// How functions, lines and their costs look in tables, and the table of the places that are blamed.

/** A name and where it is. Neither is ever cut: they wrap, best after a scope. @param {Child} name @param {Child} where */
function nameAndPlace(name, where) {
	return span("place", name, " ", where);
}

/** @param {Names} names @param {number} func */
function functionName(names, func) {
	const { name, wholeName, kind } = names.functions[func];
	const [scopes, own] = splitName(names.functions[func]);
	const parts = scopes.split(/(?<=::|\.)/).flatMap((scope) => (scope ? [scope, html("wbr")] : []));
	return html("span", { class: `name ${kind}`, title: wholeName }, scopes ? [span("scopes", parts), own] : name);
}

/** @param {Names} names @param {number} func */
function functionLabel(names, func) {
	const where = html("span", { class: "where", title: names.functions[func].path }, names.whereIs(func));
	return nameAndPlace(functionName(names, func), where);
}

/**
 * It leads to the source, where there is any.
 * @param {Names} names @param {number} line @param {Changes} also What makes the margin show the figure beside it.
 */
function lineLabel(names, line, also = {}) {
	const text = names.whereIsLine(line);
	const where = names.hasSource(line) ? link({ view: "source", line, ...also }, text) : html("span", {}, text);
	fill(where, { class: "where", title: names.functionAt(line).path, tabindex: names.hasSource(line) && -1 });
	return nameAndPlace(functionName(names, names.lines[line].func), where);
}

/**
 * @template Row
 * @param {Names} names @param {(row: Row) => number} lineOf @param {Changes} also
 * @returns {Column<Row>}
 */
function lineColumn(names, lineOf, also = {}) {
	const value = (/** @type {Row} */ row) => `${names.functionAt(lineOf(row)).name} ${names.whereIsLine(lineOf(row))}`;
	return nameColumn("Place", value, (row) => lineLabel(names, lineOf(row), also));
}

/**
 * The first cost has bars and shares.
 * @template Row
 * @param {Profile} profile @param {Costs} costs @param {CostKey[]} keys
 * @param {(row: Row, column: Float64Array) => number} costOf @param {Period} period
 * @returns {Column<Row>[]}
 */
function costColumns(profile, costs, keys, costOf, period = profile.period) {
	return keys.flatMap((key, position) => {
		const column = costs[key];
		if (!column) return [];
		const isSigned = profile.isSigned(key, period);
		const value = (/** @type {Row} */ row) => costOf(row, column);
		const format = formatOf(COSTS[key]);
		const title = profile.shortTitle(key, period);
		const help = profile.title(key, period) || undefined;
		if (position > 0) return [figureColumn(key, title, format, value, { isSigned, isMinor: true, help })];
		const first = figureColumn(key, title, format, value, { isSigned, help, scale: sumOf(column.map(Math.abs)) });
		return isSigned ? [first] : [first, shareColumn(value, sumOf(column))];
	});
}

/** "Held at the peak: 1.2 MiB" @param {Profile} profile @param {CostKey} cost */
function costHeading(profile, cost, period = profile.period) {
	const costs = profile.heap?.ledger.during(period) ?? {};
	const isSigned = profile.isSigned(cost, period);
	const figure = formatCost(cost, sumOf(costs[cost] ?? []), isSigned);
	const hidden = sumOf(profile.heap?.ledger.suppressed[cost] ?? []);
	const rest = hidden ? `, besides ${formatCost(cost, hidden, isSigned)} that is suppressed` : "";
	return `${profile.title(cost, period)}${isSigned ? " of" : ":"} ${figure}${rest}`;
}

/**
 * The places with some of the first cost, in the stacks that are searched for. Each opens into the ways that lead to it.
 * @param {Profile} profile @param {Layer} layer @param {CostKey[]} keys
 * @param {{id: string, limit?: number, period?: Period, colours?: Map<number, number>}} options
 */
function placesTable(profile, layer, keys, { id, limit, period = profile.period, colours }) {
	/** @typedef {{line: number, place: number, branch?: Branch}} PlaceRow */
	const { names } = profile;
	const search = StackSearch.of(layer);
	const whole = layer.ledger.during(period);
	const costs = search?.keep(whole) ?? whole;
	const ranking = costs[keys[0]] ?? new Float64Array();
	const { byPlace } = layer;
	/** @type {(row: PlaceRow, column: Float64Array) => number} */
	const costOf = ({ place, branch }, column) => (branch ? branch.total(column) : byPlace(column)[place]);
	const named = lineColumn(names, (/** @type {PlaceRow} */ row) => row.line, {
		...(layer === profile.heap ? { cost: keys[0] } : { margin: `${layer.spaceId}-${keys[0]}` }),
		...(period ? {} : WHOLE_RUN),
		find: state.get("find"),
	});
	const show = (/** @type {PlaceRow} */ row) => [
		row.branch ? span("faint from", "from") : colours && span(`swatch series-${colours.get(row.place) ?? "rest"}`),
		...[named.show?.(row, null)].flat(),
	];
	/** @type {PlaceRow[]} */
	const rows = layer.places.flatMap((line, place) => (byPlace(ranking)[place] ? [{ line, place }] : []));
	// The help speaks of the heap: of its peak, and of its samples.
	const figures = costColumns(profile, costs, keys, costOf, period).map((column) =>
		layer === profile.heap ? column : { ...column, help: undefined },
	);
	const places = table({
		id,
		rows,
		limit,
		sort: keys[0],
		scope: String(profile.isFolded),
		empty: search ? "No stack matches." : profile.isSigned(keys[0], period) ? "No change." : "Nothing.",
		columns: [{ ...named, show }, ...figures],
		keyOf: (row) => row.line,
		mayHaveChildren: ({ line, branch }) =>
			branch instanceof BottomUp ? branch.hasCallers() : names.functionAt(line).kind !== "marker",
		childrenOf: ({ place, branch }) =>
			(branch ?? layer.callersOf(place, profile.isFolded))
				.children()
				.flatMap((caller) => (caller.moved(ranking) ? [{ line: caller.key, place, branch: caller }] : [])),
		// A caller without rivals opens too, so one click shows a whole stack.
		startsOpen: (row, path) => path.length > 0 && costOf(row, ranking) === costOf(path[path.length - 1], ranking),
	});
	return div("", search?.status(keys[0], whole[keys[0]] ?? ranking, profile.isSigned(keys[0], period)), places);
}
