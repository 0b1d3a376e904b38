// The places whose memory keeps growing, as --growth finds them.

const TREND_TITLES = ["Keeps growing", "Grew in two or three steps, too few to judge", "Grew, then levelled off"];

/** @param {Stop[]} stops @param {number[]} held At each. */
function sparkline(stops, held) {
	const end = stops[stops.length - 1].time;
	const top = greatestOf(held) || 1;
	const points = stops.map(
		({ time }, i) => `${((100 * time) / end).toFixed(1)},${(20 - (19 * Math.max(held[i], 0)) / top).toFixed(1)}`,
	);
	return svg(
		"svg",
		{ class: "sparkline", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" },
		svg("polygon", { points: `0,20 ${points.join(" ")} 100,20` }),
	);
}

/** @param {Profile} profile @param {GrowthData["tables"][0]} found @param {number} position */
function trendCard(profile, { trend, mmap, rows, more }, position) {
	const { names, stops, heap } = profile;
	/** @typedef {[number, number, number]} Grower */
	const scale = greatestOf(rows.map((row) => row[trend ? 2 : 1]));
	/** @type {Column<Grower>} */
	const shape = {
		key: "shape",
		title: "All that the line held",
		isText: true,
		isMinor: true,
		value: () => "",
		show([line]) {
			const place = heap?.places.findIndex((other) => names.isSamePlace(other, line)) ?? -1;
			return (
				place >= 0 &&
				sparkline(
					stops,
					profile.heldAtStops().map((held) => held[place]),
				)
			);
		},
	};
	/** @type {Column<Grower>[]} */
	const columns = [
		lineColumn(names, ([line]) => line, { cost: "leaked_bytes", ...WHOLE_RUN }),
		...(mmap || !stops.length ? [] : [shape]),
		...(trend
			? []
			: [figureColumn("rate", "Growth", formatRate, (/** @type {Grower} */ row) => row[1], { scale })]),
		figureColumn("holds", "Holds", formatSize, (row) => row[2], trend ? { scale } : {}),
	];
	const id = `growth-${position}`;
	return card(
		id,
		`${TREND_TITLES[trend]}${mmap ? ", mapped with mmap" : ""}${profile.estimateMark}`,
		table({ id, columns, rows, keyOf: (row) => rows.indexOf(row), sort: trend ? "holds" : "rate", limit: 10 }),
		more > 0 && hint(`Not in this page: ${counted(more, "smaller place")}.`),
	);
}

/** @type {View} */
const growthView = {
	id: "growth",
	title: "Growth",
	hasData: ({ data }) => Boolean(data.growth),
	body(profile) {
		const { growth, time } = profile.data;
		if (!growth) return [];
		return [
			hint(
				`Seen at ${growth.moments} moments from ${formatSeconds(growth.from_s)} to ${formatSeconds(growth.to_s)}. `,
				"A cache that is still filling keeps growing too. A fall just before exit is left out.",
			),
			warnings([time?.is_cut && "The later moments cannot be read.", growth.doubt]),
			growth.tables.map(
				(found, position) => (position === 0 || found.rows.length > 0) && trendCard(profile, found, position),
			),
		];
	},
};
