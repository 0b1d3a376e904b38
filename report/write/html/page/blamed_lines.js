// How functions, lines and their costs look in tables, and the table of blamed lines.

/** A name and its file or binary. They wrap and are never cut short. @param {Child} name @param {Child} where */
function nameAndLocation(name, where) {
	return span("located", name, " ", where);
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
	return nameAndLocation(functionName(names, func), where);
}

/**
 * A line's function and location, with a link to its source if the page has that.
 * @param {Names} names @param {number} line @param {Changes} also For the link: chooses the figures in the source's margin.
 */
function lineLabel(names, line, also = {}) {
	const text = names.whereIsLine(line);
	const where = names.hasSource(line) ? link({ view: "source", line, ...also }, text) : html("span", {}, text);
	fill(where, { class: "where", title: names.functionAt(line).path, tabindex: names.hasSource(line) && -1 });
	return nameAndLocation(functionName(names, names.lines[line].func), where);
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
 * A table's column for each known cost. The first cost also gets bars, and a column of shares.
 * @template Row
 * @param {Profile} profile @param {Costs} costs @param {CostKey[]} keys
 * @param {(row: Row, column: Float64Array) => number} costOf @param {Period} period
 * @param {number} whole What the shares are of, if that is more than the sum of the rows.
 * @returns {Column<Row>[]}
 */
function costFigures(profile, costs, keys, costOf, period = profile.period, whole = -Infinity) {
	return keys.flatMap((key, position) => {
		const column = costs[key];
		if (!column) return [];
		const isSigned = profile.isSigned(key, period);
		const value = (/** @type {Row} */ row) => costOf(row, column);
		const format = formatOf(COSTS[key]);
		const title = profile.shortTitle(key, period);
		const help = COSTS[key].can_rank ? profile.title(key, period) : undefined;
		if (position > 0) return [figureColumn(key, title, format, value, { isSigned, isMinor: true, help })];
		const first = figureColumn(key, title, format, value, { isSigned, help, scale: sumOf(column.map(Math.abs)) });
		return isSigned ? [first] : [first, shareColumn(value, Math.max(sumOf(column), whole))];
	});
}

/** "Held at the peak: 1.2 MiB" @param {Profile} profile @param {CostKey} cost */
function costHeading(profile, cost, period = profile.period) {
	const costs = profile.heap?.columns.during(period) ?? {};
	const isSigned = profile.isSigned(cost, period);
	const figure = formatCost(cost, sumOf(costs[cost] ?? []), isSigned);
	const hidden = sumOf(profile.heap?.columns.suppressed[cost] ?? []);
	const rest = hidden ? `, besides ${formatCost(cost, hidden, isSigned)} that is suppressed` : "";
	return `${profile.title(cost, period)}${isSigned ? " of" : ":"} ${figure}${rest}`;
}

/** "Held at the peak of RSS: 1.2 GiB" @param {Profile} profile @param {Sites} combined */
function combinedHeading(profile, combined) {
	const { period, data } = profile;
	const isSigned = profile.isSigned("peak_bytes");
	const title = period ? profile.title("peak_bytes") : data.combined?.title + changeMark(isSigned);
	const figure = formatSize(sumOf(combined.columns.during(period).peak_bytes ?? []), isSigned);
	return `${title}${isSigned ? " of" : ":"} ${figure}`;
}

/** Says whether a row is of blocks or of estimated pages, as kind_of_row does in the text. @param {number} all @param {number} estimated */
function estimateWords(all, estimated) {
	if (!estimated) return "heap blocks";
	if (Math.abs(all - estimated) <= Math.abs(all) / 100) return "estimated";
	if ((all - estimated) * estimated < 0) return "part estimated";
	return `${formatShare(Math.abs(estimated), Math.abs(all))} estimated`;
}

/**
 * A mark for a row of which little was resident, by the rule of hl_costs_are_mostly_untouched.
 * @param {Costs} costs @param {(column: Float64Array) => number} costOf
 */
function untouchedMark({ resident_bytes, held_at_rss_bytes, peak_bytes }, costOf) {
	if (!resident_bytes || !held_at_rss_bytes || !peak_bytes) return null;
	const [resident, held, peak] = [resident_bytes, held_at_rss_bytes, peak_bytes].map(costOf);
	const absent = held - resident;
	if (absent < 2 ** 20 || absent <= resident || absent < peak / 4) return null;
	return div("faint", `mostly untouched: ${formatSize(resident)} of ${formatSize(held)} resident`);
}

/**
 * The blamed lines whose first cost is not 0, in the stacks that match the search. A row opens into its callers.
 * @param {Profile} profile @param {Sites} sites @param {CostKey[]} keys
 * @param {{id: string, limit?: number, period?: Period, colours?: Map<number, number>,
 *   groupTitle?: string | null}} options
 */
function blamedLinesTable(profile, sites, keys, { id, limit, period = profile.period, colours, groupTitle }) {
	/** @typedef {{line: number, blamed: number, branch?: Branch}} BlamedRow */
	const { names } = profile;
	const search = StackSearch.of(sites);
	const whole = sites.columns.during(period);
	const costs = search?.keep(whole) ?? whole;
	const ranking = costs[keys[0]] ?? new Float64Array();
	const { byBlamedLine } = sites;
	/** @type {(row: BlamedRow, column: Float64Array) => number} */
	const costOf = ({ blamed, branch }, column) => (branch ? branch.total(column) : byBlamedLine(column)[blamed]);
	const named = lineColumn(names, (/** @type {BlamedRow} */ row) => row.line, {
		...(sites === profile.heap ? { cost: keys[0] } : { margin: `${sites.spaceId}-${keys[0]}` }),
		...(period ? {} : WHOLE_RUN),
		find: state.get("find"),
	});
	const marksUntouched = keys[0] === "peak_bytes" && !profile.isSigned(keys[0], period);
	const label = (/** @type {BlamedRow} */ row) => {
		const name = [named.show?.(row, null)].flat();
		const mark = marksUntouched && !row.branch && untouchedMark(costs, (column) => costOf(row, column));
		return mark ? [div("stacked", ...name, mark)] : name;
	};
	const show = (/** @type {BlamedRow} */ row) => [
		row.branch ? span("faint from", "from") : colours && span(`swatch series-${colours.get(row.blamed) ?? "rest"}`),
		...label(row),
	];
	/** @type {BlamedRow[]} */
	const rows = sites.blamedLines.flatMap((line, blamed) => (byBlamedLine(ranking)[blamed] ? [{ line, blamed }] : []));
	const isOfRss =
		sites === profile.combined && profile.data.combined?.is_at_rss && !period && !profile.summary.filter;
	const privateBytes = isOfRss ? profile.data.footprint?.bytes : undefined;
	// The columns' tooltips name the heap's peak and its sampling, so other spaces get none.
	const figures = costFigures(profile, costs, keys, costOf, period, privateBytes).map((column) =>
		sites === profile.heap ? column : { ...column, help: undefined },
	);
	const groupNames = groupTitle && sites.data.groups?.length ? sites.groupNames(ranking) : null;
	const groupOf = (/** @type {BlamedRow} */ row) => (row.branch ? "" : (groupNames?.[row.blamed] ?? ""));
	const groups = groupTitle && groupNames ? [textColumn("group", groupTitle, groupOf, { isMinor: true })] : [];
	const { site_estimates } = sites.data;
	const estimates = site_estimates && ranking.map((bytes, site) => bytes * site_estimates[site]);
	const kindOf = (/** @type {BlamedRow} */ row) =>
		estimateWords(costOf(row, ranking), estimates ? costOf(row, estimates) : 0);
	const kinds = estimates ? [textColumn("kind", "Kind", kindOf)] : [];
	const blamedLines = table({
		id,
		rows,
		limit,
		sort: keys[0],
		scope: String(profile.isFolded),
		empty: search ? "No stack matches." : profile.isSigned(keys[0], period) ? "No change." : "Nothing.",
		columns: [{ ...named, show }, ...groups, ...kinds, ...figures],
		keyOf: (row) => row.line,
		mayHaveChildren: ({ line, branch }) =>
			branch instanceof BottomUp ? branch.hasCallers() : names.functionAt(line).kind !== "marker",
		childrenOf: ({ blamed, branch }) =>
			(branch ?? sites.callersOf(blamed, profile.isFolded))
				.children()
				.flatMap((caller) => (caller.moved(ranking) ? [{ line: caller.key, blamed, branch: caller }] : [])),
		// A caller with all of its callee's cost opens too, so one click shows a whole stack.
		startsOpen: (row, path) => path.length > 0 && costOf(row, ranking) === costOf(path[path.length - 1], ranking),
	});
	return div("", search?.status(keys[0], whole[keys[0]] ?? ranking, profile.isSigned(keys[0], period)), blamedLines);
}
