// The hot lines in their context, with their costs in the margin.

const HOT_SHARE = 0.01; // a line is bold above this share of the costliest line in its file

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

/** @param {Names} names @param {Margin<any>} margin @param {SourceData} source @param {number} chosen */
function listing(names, margin, source, chosen) {
	const columns = margin.listingColumns?.(source.file) ?? columnsByNumber(names, margin, source.file);
	const ranking = columns[0].byNumber;
	const scale = greatestOf([...ranking].map(([number, value]) => (number > 0 ? Math.abs(value) : 0)));
	const cell = (/** @type {ListingColumn} */ { key, byNumber, show }, /** @type {number} */ number) => {
		const value = byNumber.get(number) ?? 0;
		return html("td", { class: "number", "data-column": key, "data-value": value }, value !== 0 && show(value));
	};
	const rows = (source.lines ?? []).flatMap(([number, text], i, all) => {
		const row = html(
			"tr",
			{
				class: Math.abs(ranking.get(number) ?? 0) > HOT_SHARE * scale && "hot",
				"data-line": number,
				"aria-current": number === chosen && "true",
			},
			columns.map((column) => cell(column, number)),
			html("td", { class: "line-number" }, String(number)),
			html("td", { class: "code" }, colouredCode(text, names.files[source.file])),
		);
		const follows = number === (all[i - 1]?.[0] ?? 0) + 1;
		return follows ? [row] : [html("tr", { class: "gap" }, html("td", { colspan: columns.length + 2 }, "⋯")), row];
	});
	const titles = [...columns.map(({ title }) => title), "", ""];
	const head = html("tr", {}, ...titles.map((title) => html("th", { class: "number", scope: "col" }, title)));
	const pane = html(
		"div",
		{
			class: "listing",
			tabindex: 0,
			role: "region",
			"aria-label": "Source",
			"data-focus": "listing",
			"data-pane": `source ${source.file}:${chosen}`,
		},
		html("table", {}, html("thead", {}, head), html("tbody", {}, rows)),
	);
	// The pane can be scrolled only once it is in the document.
	queueMicrotask(() => {
		const current = pane.querySelector("[aria-current]");
		if (current instanceof HTMLElement) pane.scrollTop = current.offsetTop - pane.clientHeight / 2;
	});
	return pane;
}

/** @param {Names} names @param {Margin<any>} margin @param {number} line */
function fileCard(names, margin, line) {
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
		const note = emptyNote(`No source is shown: ${why ?? "it is not in this page"}.`);
		return card("file", path ? baseName(path) : name, hint(path), note);
	}
	const caveats = warnings([source.caveat, source.is_cut && "For room, the cooler lines of this file are left out."]);
	return card("file", baseName(path), hint(path), caveats, listing(names, margin, source, number));
}

/** @param {Profile} profile */
function sourceControls(profile) {
	const other = marginOfOtherTab(profile);
	const asked = state.get("margin");
	return [
		costChoice(profile, other ? "" : profile.cost),
		other && choice("margin", "Other figures", { [asked]: other.title }, asked),
		searchField("Filter"),
	];
}

/** @type {Tab} */
const sourceTab = {
	id: "source",
	title: "Source",
	hasData: (profile) => hasStacks(profile) && profile.names.lines.some(({ number }) => number > 0),
	followsTime: true,
	controls: (profile) => (profile.index.no_sources ? [] : sourceControls(profile)),
	body(profile) {
		const { heap, cost, names, index } = profile;
		if (index.no_sources)
			return [card("file", "Source", emptyNote(`No source is in this page: ${index.no_sources}.`))];
		const words = { title: profile.shortTitle(cost), heading: costHeading(profile, cost) };
		/** @type {Margin<any> | null | undefined} */
		const margin = marginOfOtherTab(profile) ?? (heap && sitesMargin(profile, heap, cost, profile.period, words));
		if (!margin) return [];
		const { lineOf } = margin;
		const [ranking] = margin.columns;
		const weight = (/** @type {unknown} */ row) => Math.abs(Number(ranking.value(row)));
		const ranked = [...margin.rows].sort((a, b) => weight(b) - weight(a));
		const asked = parseInt(state.get("line"));
		const hottest = ranked.map(lineOf);
		const chosen = names.lines[asked] ? asked : (hottest.find((line) => names.hasSource(line)) ?? hottest[0]);
		const lines = table({
			id: "lines",
			sort: ranking.key,
			limit: 18,
			empty: searchText() ? "Nothing matches." : "Nothing.",
			columns: [lineColumn(names, lineOf, { margin: state.get("margin"), find: state.get("find") }), ranking],
			rows: ranked,
			keyOf: lineOf,
			isSelected: (row) => lineOf(row) === chosen,
			onSelect: (row) => state.set({ line: lineOf(row) }),
		});
		const file =
			chosen !== undefined && fill(fileCard(names, margin, chosen), { "data-chosen": state.get("line") });
		return [div("pair wide-second", card("hot", margin.heading, margin.notes, lines), file)];
	},
};
