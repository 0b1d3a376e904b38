// What was live at the end, and what suppressions hide of it.

/** @param {Profile} profile */
function suppressionsCard({ facts: { suppressions, difference }, estimateMark }) {
	const isSigned = Boolean(difference);
	if (!suppressions?.length) return null;
	return card(
		"suppressions",
		`Suppressed, and not listed above${estimateMark}`,
		table({
			id: "suppressions",
			rows: suppressions,
			sort: "bytes",
			keyOf: ({ pattern, source }) => source + pattern,
			columns: [
				{ key: "name", title: "Rule", isText: true, isMain: true, value: ({ pattern }) => pattern },
				{ key: "source", title: "From", isText: true, value: ({ source }) => source },
				figureColumn("bytes", "Bytes", formatSize, (rule) => rule.bytes, { isSigned }),
				figureColumn("blocks", "Blocks", formatCount, (rule) => rule.blocks, { isSigned }),
			],
		}),
	);
}

/** @type {View} */
const leaksView = {
	id: "leaks",
	title: "Leaks",
	hasData: (profile) =>
		hasStacks(profile) && !profile.facts.at && Boolean(profile.heap?.ledger.recorded.leaked_bytes?.some(Boolean)),
	controls: (profile) => [runtimeToggle(profile), searchField("Filter")],
	body: (profile) => [
		profile.heap &&
			card(
				"leaks",
				costHeading(profile, "leaked_bytes", null),
				hint(
					profile.data.is_at_exit
						? "Memory that is live at exit is not always a leak."
						: "The program had no chance to free these, so they need not be leaks.",
					" Open a row for its callers.",
				),
				warnings([profile.heap.pruningNote()]),
				placesTable(profile, profile.heap, ["leaked_bytes", "leaked_blocks", "allocs"], {
					id: "leaks",
					period: null,
				}),
			),
		suppressionsCard(profile),
	],
};
