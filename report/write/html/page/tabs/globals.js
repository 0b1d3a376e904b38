// The largest global and thread-local variables.

/** @type {Tab} */
const globalsTab = {
	id: "globals",
	title: "Globals",
	hasData: ({ summary }) => Boolean(summary.globals?.count),
	controls: () => [searchField("Filter")],
	body({ summary: { globals } }) {
		if (!globals) return [];
		const { bytes, largest, count } = globals;
		const where = (/** @type {typeof largest[0]} */ { file, line }) =>
			file ? baseName(file) + (line ? `:${line}` : "") : "";
		const show = (/** @type {typeof largest[0]} */ variable, /** @type {string} */ name) =>
			nameAndLocation(
				html("span", { class: "name", title: name }, name),
				html("span", { class: "where", title: variable.file }, where(variable)),
			);
		const isFound = searchTest();
		const variables = table({
			id: "globals",
			sort: "bytes",
			empty: "No variable matches.",
			rows: largest.filter((variable) =>
				isFound(`${variable.name} ${where(variable)}`, baseName(variable.module ?? "")),
			),
			keyOf: (variable) => largest.indexOf(variable),
			columns: [
				nameColumn("Variable", ({ name }) => name, show),
				textColumn("module", "Binary", ({ module }) => baseName(module ?? ""), { isMinor: true }),
				textColumn("kind", "Kind", ({ kind }) => kind.replace("_", "-")),
				figureColumn("bytes", "Size", formatSize, (variable) => variable.bytes, { scale: largest[0]?.bytes }),
			],
		});
		const tiles = [
			tile("Writable", formatSize(bytes.writable)),
			tile("Constant", formatSize(bytes.constant)),
			tile("For each thread", formatSize(bytes.thread_local)),
		];
		const title = `The ${formatCount(largest.length)} largest of ${counted(count, "variable")}`;
		return [div("tiles", tiles), card("globals", title, variables, ...globals.warnings.map((note) => hint(note)))];
	},
};
