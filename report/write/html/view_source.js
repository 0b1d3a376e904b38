// The hot lines in their context, with their costs in the margin.

const HOT_SHARE = 0.01; // of the costliest line in the file

/** Comments, strings and numbers, roughly, and within one line: the lines before it may be missing. */
const TOKENS = {
	c: /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')|(\b\d[\w.]*)/g,
	python: /(#.*)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\b\d[\w.]*)/g,
	fortran: /(!.*)|("[^"]*"|'[^']*')|(\b\d[\w.]*)/g,
};

/** @param {string} text @param {string} path */
function colouredCode(text, path) {
	const pattern = /\.pyx?$/.test(path) ? TOKENS.python : /\.f\d*$/i.test(path) ? TOKENS.fortran : TOKENS.c;
	// With three groups, split gives plain text, a comment, a string and a number in turn.
	return text
		.split(pattern)
		.map((part, i) => part && (i % 4 ? span(["", "comment", "string", "literal"][i % 4], part) : part));
}

/**
 * By the number of a line in the file: what it is blamed for, and what passes through it.
 * @param {Layer} heap @param {number} file @param {Float64Array} column
 */
function costsOfFile(heap, file, column) {
	const { names } = heap;
	const numbers = names.lines.map(
		({ func, number, isOld }) => (names.functions[func].file === file && !isOld && number) || -1,
	);
	const slots = new Map([...new Set(numbers)].map((number, slot) => [number, slot]));
	const tree = heap.tree("lines", true);
	const totals = tree.inclusive(column, slots.size, (node) => slots.get(numbers[tree.keys[node]]) ?? -1);
	const own = new Float64Array(slots.size);
	heap.byPlace(column).forEach((cost, place) => (own[slots.get(numbers[heap.places[place]]) ?? 0] += cost));
	return new Map([...slots].map(([number, slot]) => [number, { own: own[slot], total: totals[slot] }]));
}

/** @param {Profile} profile @param {Layer} heap @param {SourceData} source @param {number} chosen @param {Float64Array} column */
function listing(profile, heap, source, chosen, column) {
	const { cost } = profile;
	const isSigned = profile.isSigned(cost);
	const costs = costsOfFile(heap, source.file, column);
	const scale = greatestOf([...costs].flatMap(([number, { total }]) => (number > 0 ? [Math.abs(total)] : [])));
	const margin = (/** @type {string} */ key, value = 0) =>
		html(
			"td",
			{ class: "number", "data-column": key, "data-value": value },
			value !== 0 && meter(formatCost(cost, value, isSigned), value, scale, isSigned),
		);
	const rows = (source.lines ?? []).flatMap(([number, text], i, all) => {
		const { own = 0, total = 0 } = costs.get(number) ?? {};
		const row = html(
			"tr",
			{
				class: Math.abs(own) > HOT_SHARE * scale && "hot",
				"data-line": number,
				"aria-current": number === chosen && "true",
			},
			margin("own", own),
			margin("total", total),
			html("td", { class: "line-number" }, String(number)),
			html("td", { class: "code" }, colouredCode(text, profile.names.files[source.file])),
		);
		const follows = number === (all[i - 1]?.[0] ?? 0) + 1;
		return follows ? [row] : [html("tr", { class: "gap" }, html("td", { colspan: 4 }, "⋯")), row];
	});
	const head = html(
		"tr",
		{},
		["Own", "With calls", "", ""].map((title) => html("th", { class: "number", scope: "col" }, title)),
	);
	const pane = html(
		"div",
		{ class: "listing", tabindex: 0, role: "region", "aria-label": "Source", "data-focus": "listing" },
		html("table", {}, html("thead", {}, head), html("tbody", {}, rows)),
	);
	// It has a size only once it is in the page.
	queueMicrotask(() => {
		const current = pane.querySelector("[aria-current]");
		if (current instanceof HTMLElement) pane.scrollTop = current.offsetTop - pane.clientHeight / 2;
	});
	return pane;
}

/** @param {Profile} profile @param {Layer} heap @param {number} line @param {Float64Array} column */
function fileCard(profile, heap, line, column) {
	const { names } = profile;
	const { file, path, kind, name } = names.functionAt(line);
	const { number, isOld } = names.lines[line];
	const source = names.sources.get(file);
	if (!source?.lines || !names.hasSource(line)) {
		const why = isOld
			? "its line is that of the old build"
			: !number
				? "no line is known"
				: kind === "runtime"
					? "it is the runtime's"
					: source?.problem;
		return card(
			"file",
			path ? baseName(path) : name,
			hint(path),
			emptyNote(`No source is shown: ${why ?? "it is not in this page"}.`),
		);
	}
	return card(
		"file",
		baseName(path),
		hint(path),
		warnings([
			source.doubt,
			source.is_cut && "For room, the cooler lines of this file are left out.",
			heap.pruningNote(),
		]),
		listing(profile, heap, source, number, column),
	);
}

/** @type {View} */
const sourceView = {
	id: "source",
	title: "Source",
	hasData: (profile) => hasStacks(profile) && profile.names.lines.some(({ number }) => number > 0),
	followsTime: true,
	controls: (profile) => (profile.index.no_sources ? [] : [costChoice(profile), searchField("Filter")]),
	body(profile) {
		const { heap, cost, names, index } = profile;
		const column = profile.costs[cost];
		if (index.no_sources)
			return [card("file", "Source", emptyNote(`No source is in this page: ${index.no_sources}.`))];
		if (!heap || !column) return [];
		const costs = heap.byPlace(column);
		const ranked = [...costs.keys()]
			.filter((place) => costs[place])
			.sort((a, b) => Math.abs(costs[b]) - Math.abs(costs[a]));
		const lineOf = (/** @type {number} */ place) => heap.places[place];
		const asked = parseInt(state.get("line"));
		const chosen = names.lines[asked]
			? asked
			: (ranked.map(lineOf).find((line) => names.hasSource(line)) ?? lineOf(ranked[0]));
		const [figures] = costColumns(profile, profile.costs, [cost], (/** @type {number} */ place) => costs[place]);
		const lines = table({
			id: "lines",
			sort: cost,
			limit: 18,
			columns: [lineColumn(names, lineOf), figures],
			rows: ranked.filter((place) => isLineFound(names, lineOf(place))),
			keyOf: lineOf,
			isSelected: (place) => lineOf(place) === chosen,
			onSelect: (place) => state.set({ line: lineOf(place) }),
		});
		return [
			div(
				"pair wide-second",
				card("hot", costHeading(profile, cost), lines),
				chosen !== undefined && fileCard(profile, heap, chosen, column),
			),
		];
	},
};
