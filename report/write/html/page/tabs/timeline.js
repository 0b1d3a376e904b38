// The large timeline, what was held in the chosen period, and the dumps.

/** @param {Profile} profile */
function dumpsCard({ summary: { dumps }, moments, period }) {
	if (!dumps?.length) return null;
	const momentOf = (/** @type {{time_s: number}} */ dump) =>
		moments.find(({ kind, time }) => kind === "saved" && time === dump.time_s);
	/** @type {Column<typeof dumps[0]>["show"]} */
	const show = (dump, label) => [
		span("name", label),
		span("where", dump.reason + (momentOf(dump) ? "" : ", but its stacks cannot be read")),
	];
	const formatTime = (/** @type {number} */ time) => formatMoment(time, moments[moments.length - 1].time);
	const list = table({
		id: "dumps",
		rows: dumps,
		keyOf: ({ number }) => number,
		isSelected: (dump) => Boolean(period) && period?.to === momentOf(dump),
		onSelect: (dump) => momentOf(dump) && state.set({ ...WHOLE_RUN, at: momentOf(dump)?.id ?? null }),
		columns: [
			textColumn("number", "Dump", ({ number }) => number),
			textColumn("label", "Label and reason", ({ label }) => label ?? "", { isMain: true, show }),
			figureColumn("time", "Time", formatTime, (dump) => dump.time_s),
			figureColumn("heap", "Heap", formatSize, (dump) => dump.heap_bytes),
			figureColumn("rss", "RSS", formatSize, (dump) => dump.rss_bytes, { isMinor: true }),
		],
	});
	return card("dumps", "Dumps", list);
}

/** @type {Tab} */
const timelineTab = {
	id: "timeline",
	title: "Timeline",
	hasData: ({ moments }) => moments.length > 0,
	body(profile) {
		const { heap, moments, data } = profile;
		const [held, ...others] = profile.costsLedBy("peak_bytes");
		if (!heap) return [];
		const chart = card(
			"heap",
			timelineTitle(profile),
			periodLine(profile),
			new Timeline(profile, "tall", profile.combined).element(),
			hint(
				`Each place is known at ${counted(moments.length, "moment")}, the notches on the axis. Straight lines join them. RSS is sampled only when the program allocates or frees.`,
			),
			warnings([data.time?.is_cut && "The last moments cannot be read."]),
		);
		if (profile.combined && profile.leadingSites === profile.combined)
			return [chart, combinedCard(profile, profile.combined, 12), dumpsCard(profile)];
		const options = { id: "holders", limit: 12, colours: profile.combined ? undefined : seriesOf(profile) };
		const holders = blamedLinesTable(profile, heap, [held, "peak_blocks", ...others], options);
		return [chart, card("holders", costHeading(profile, "peak_bytes"), holders), dumpsCard(profile)];
	},
};
