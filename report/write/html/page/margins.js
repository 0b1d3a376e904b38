// The figures that the Source tab has beside its lines. They are the heap's costs, unless a link from another tab
// has chosen that tab's figures with the state's "margin".

/**
 * @template Row
 * @typedef {object} Margin
 * @property {string} title For its button.
 * @property {string} heading
 * @property {Row[]} rows
 * @property {(row: Row) => number} lineOf
 * @property {Column<Row>[]} columns Of figures. The first ranks the rows.
 * @property {(file: number) => ListingColumn[]} [listingColumns] For the listing, in place of `columns`.
 * @property {Child[]} [notes]
 */

/** @typedef {{key: string, title: string, byNumber: Map<number, number>, show: (value: number) => Child | Child[]}} ListingColumn */

/** By line: its number in this file, or -1 if it is of another file or of the old build. @param {Names} names @param {number} file */
function lineNumbersIn(names, file) {
	return names.lines.map(
		({ func, number, isOld }) => (names.functions[func].file === file && !isOld && number) || -1,
	);
}

/**
 * A margin's columns, summed by the numbers of a file's lines.
 * @template Row
 * @param {Names} names @param {Margin<Row>} margin @param {number} file @returns {ListingColumn[]}
 */
function columnsByNumber(names, { rows, lineOf, columns }, file) {
	const numbers = lineNumbersIn(names, file);
	return columns.map(({ key, title, value, show }) => {
		/** @type {Map<number, number>} */
		const byNumber = new Map();
		for (const row of rows) {
			const number = numbers[lineOf(row)];
			byNumber.set(number, (byNumber.get(number) ?? 0) + Number(value(row)));
		}
		return { key, title, byNumber, show: (figure) => show?.(rows[0], figure) };
	});
}

/**
 * The margin of a space: the cost that each line is blamed for, and the cost that passes through it.
 * @param {Profile} profile @param {Sites} sites @param {CostKey} cost @param {Period} period
 * @param {{title: string, heading: string}} words
 * @returns {Margin<number> | null} A row is an index in `sites.blamedLines`.
 */
function sitesMargin(profile, sites, cost, period, { title, heading }) {
	const { names } = profile;
	const whole = sites.columns.during(period)[cost];
	if (!whole) return null;
	const search = StackSearch.of(sites);
	const column = search?.keptOf(whole) ?? whole;
	const costs = sites.byBlamedLine(column);
	const isSigned = profile.isSigned(cost, period);
	const costOf = (/** @type {number} */ blamed) => costs[blamed];
	const [figures] = costFigures(profile, { [cost]: column }, [cost], costOf, period);
	const listingColumns = (/** @type {number} */ file) => {
		const numbers = lineNumbersIn(names, file);
		const slots = new Map([...new Set(numbers)].map((number, slot) => [number, slot]));
		const tree = sites.tree("lines", true);
		const totals = tree.inclusive(column, slots.size, (node) => slots.get(numbers[tree.keys[node]]) ?? -1);
		const scale = greatestOf([...slots].map(([number, slot]) => (number > 0 ? Math.abs(totals[slot]) : 0)));
		const show = (/** @type {number} */ value) => meter(formatCost(cost, value, isSigned), value, scale, isSigned);
		const byNumber = new Map([...slots].map(([number, slot]) => [number, totals[slot]]));
		return [
			{ ...columnsByNumber(names, margin, file)[0], key: "own", title: "Own", show },
			{ key: "total", title: "With calls", byNumber, show },
		];
	};
	/** @type {Margin<number>} */
	const margin = {
		title,
		heading,
		rows: [...costs.keys()].filter(costOf),
		lineOf: (blamed) => sites.blamedLines[blamed],
		columns: [{ ...figures, title, help: undefined }],
		listingColumns,
		notes: [search?.status(cost, whole, isSigned), warnings([sites.pruningNote()])],
	};
	return margin;
}

/**
 * The margin of a table that is about the whole run, with only the rows that match the search.
 * @template Row
 * @param {Profile} profile @param {Margin<Row>} margin @returns {Margin<Row>}
 */
function wholeRunMargin({ names, period }, margin) {
	const matches = matchingLines(names);
	const rows = margin.rows.filter((row) => matches[margin.lineOf(row)]);
	return { ...margin, rows, notes: [warnings([period && "These figures are of the whole run."])] };
}

/** The margin that the state asks for, such as "growth-0", if the process has it. @param {Profile} profile */
function marginOfOtherTab(profile) {
	const [, id, which] = /^(.*?)(?:-(\w*))?$/s.exec(state.get("margin")) ?? [];
	const space = profile.index.spaces.find((row) => row.id === id);
	if (space) return spaceMargin(profile, space, which);
	if (id === "combined" && profile.combined && profile.leadingSites === profile.combined) {
		const words = { title: "With estimates", heading: combinedHeading(profile, profile.combined) };
		return sitesMargin(profile, profile.combined, "peak_bytes", profile.period, words);
	}
	if (id === "growth") return growthMargin(profile, which);
	if (id === "stack") return stackMargin(profile, which);
	return id === "why" ? excessMargin(profile) : null;
}
