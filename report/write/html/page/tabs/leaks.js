// What was live at the end, and what suppressions hide of it.

/** @param {Profile} profile */
function suppressionsCard({ summary: { suppressions, difference }, estimateMark }) {
	const isSigned = Boolean(difference);
	if (!suppressions?.length) return null;
	/** @type {Column<typeof suppressions[0]>[]} */
	const columns = [
		nameColumn("Rule", ({ pattern }) => pattern),
		textColumn("source", "From", ({ source }) => source),
		figureColumn("bytes", "Bytes", formatSize, ({ bytes }) => bytes, { isSigned }),
		figureColumn("blocks", "Blocks", formatCount, ({ blocks }) => blocks, { isSigned }),
	];
	const id = "suppressions";
	const rules = table({
		id,
		rows: suppressions,
		columns,
		sort: "bytes",
		keyOf: (rule) => rule.source + rule.pattern,
	});
	return card(id, `Suppressed, and not listed above${estimateMark}`, rules);
}

/** @type {Tab} */
const leaksTab = {
	id: "leaks",
	title: "Leaks",
	hasData: (profile) =>
		hasStacks(profile) &&
		!profile.summary.at &&
		Boolean(profile.heap?.columns.recorded.leaked_bytes?.some(Boolean)),
	controls: (profile) => [runtimeToggle(profile), searchField("Filter")],
	body(profile) {
		const { heap, data } = profile;
		if (!heap) return [];
		const caveat = data.is_at_exit
			? "Memory that is live at exit is not always a leak."
			: "The program had no chance to free these, so they need not be leaks.";
		const leaks = card(
			"leaks",
			costHeading(profile, "leaked_bytes", null),
			hint(caveat, " Open a row for its callers."),
			warnings([heap.pruningNote()]),
			blamedLinesTable(profile, heap, ["leaked_bytes", "leaked_blocks", "allocs"], { id: "leaks", period: null }),
		);
		return [leaks, suppressionsCard(profile)];
	},
};
