// The large timeline, what was held in the chosen period, and the dumps.

/** @param {Profile} profile */
function dumpsCard({ facts: { dumps }, stops, period }) {
	if (!dumps?.length) return null;
	const stopOf = (/** @type {{time_s: number}} */ dump) =>
		stops.find(({ kind, time }) => kind === "moment" && time === dump.time_s);
	return card(
		"dumps",
		"Dumps",
		table({
			id: "dumps",
			rows: dumps,
			keyOf: ({ number }) => number,
			isSelected: (dump) => Boolean(period) && period?.to === stopOf(dump),
			onSelect: (dump) => stopOf(dump) && state.set({ ...WHOLE_RUN, at: stopOf(dump)?.id ?? null }),
			columns: [
				{ key: "number", title: "Dump", isText: true, value: ({ number }) => number },
				{
					key: "label",
					title: "Label and reason",
					isText: true,
					isMain: true,
					value: ({ label }) => label ?? "",
					show: (dump, label) => [
						span("name", label),
						span("where", dump.reason + (stopOf(dump) ? "" : ", but its stacks cannot be read")),
					],
				},
				figureColumn(
					"time",
					"Time",
					(time) => formatMoment(time, stops[stops.length - 1].time),
					(dump) => dump.time_s,
				),
				figureColumn("heap", "Heap", formatSize, (dump) => dump.heap_bytes),
				figureColumn("rss", "RSS", formatSize, (dump) => dump.rss_bytes, { isMinor: true }),
			],
		}),
	);
}

/** @type {View} */
const timelineView = {
	id: "timeline",
	title: "Timeline",
	hasData: ({ stops }) => stops.length > 0,
	body(profile) {
		const { heap, stops, data } = profile;
		const [held, ...others] = profile.costsLedBy("peak_bytes");
		return [
			card(
				"heap",
				"The heap over time",
				periodLine(profile),
				new Timeline(profile, "tall").element(),
				hint(
					`Each place is known at ${counted(stops.length, "moment")}, the notches on the axis. Straight lines join them. RSS is sampled only when the program allocates or frees.`,
				),
				warnings([data.time?.is_cut && "The last moments cannot be read."]),
			),
			heap &&
				card(
					"holders",
					costHeading(profile, "peak_bytes"),
					placesTable(profile, heap, [held, "peak_blocks", ...others], {
						id: "holders",
						limit: 12,
						colours: seriesOf(profile),
					}),
				),
			dumpsCard(profile),
		];
	},
};
