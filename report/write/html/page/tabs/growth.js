// The blamed lines whose memory keeps growing, as --growth finds them.

/** @param {Moment[]} moments @param {number[]} held The bytes at each moment. */
function sparkline(moments, held) {
	const end = moments[moments.length - 1].time;
	const top = greatestOf(held) || 1;
	const points = moments.map(
		({ time }, i) => `${((100 * time) / end).toFixed(1)},${(20 - (19 * Math.max(held[i], 0)) / top).toFixed(1)}`,
	);
	return svg(
		"svg",
		{ class: "sparkline", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" },
		svg("polygon", { points: `0,20 ${points.join(" ")} 100,20` }),
	);
}

/** @typedef {GrowthData["tables"][0]} Trend */
/** @typedef {Trend["rows"][0]} Grower */

/** The first column ranks the rows. @param {Trend} found @returns {Column<Grower>[]} */
function trendFigures({ was_freed, has_rate, rows }) {
	const rate = (/** @type {Grower} */ row) => row[1];
	const held = (/** @type {Grower} */ row) => row[2];
	const scale = greatestOf(rows.map(has_rate ? rate : held));
	const holds = figureColumn("holds", was_freed ? "Held" : "Holds", formatSize, held, has_rate ? {} : { scale });
	return has_rate ? [figureColumn("rate", "Growth", formatRate, rate, { scale }), holds] : [holds];
}

/** @param {Profile} profile @param {string} position Of the table. */
function growthMargin(profile, position) {
	const found = profile.data.growth?.tables[Number(position)];
	if (!found) return null;
	return wholeRunMargin(profile, {
		title: "Growth",
		heading: found.title,
		rows: found.rows,
		lineOf: ([line]) => line,
		columns: trendFigures(found),
	});
}

/** @param {Profile} profile @param {Trend} found @param {number} position */
function trendCard(profile, found, position) {
	const { names, moments, heap } = profile;
	const { space, rows, more } = found;
	const id = `growth-${position}`;
	const figures = trendFigures(found);
	const show = (/** @type {Grower} */ [line]) => {
		const blamed = heap?.blamedLines.findIndex((other) => names.isSameBlamedLine(other, line)) ?? -1;
		const history = profile.heldAtMoments().map((held) => held[blamed]);
		return blamed >= 0 && sparkline(moments, history);
	};
	const shape = textColumn("shape", "All that the line held", () => "", { isMinor: true, show });
	/** @type {Column<Grower>[]} */
	const columns = [
		lineColumn(names, ([line]) => line, { margin: id, ...WHOLE_RUN }),
		...(space === heap?.spaceId && moments.length ? [shape] : []),
		...figures,
	];
	return card(
		id,
		found.title,
		table({ id, columns, rows, keyOf: (row) => rows.indexOf(row), sort: figures[0].key, limit: 10 }),
		more > 0 && hint(`Not in this page: ${counted(more, "smaller place")}.`),
	);
}

/** @type {Tab} */
const growthTab = {
	id: "growth",
	title: "Growth",
	hasData: ({ data }) => Boolean(data.growth),
	body(profile) {
		const { growth, time } = profile.data;
		if (!growth) return [];
		const grows = growth.tables.some(({ has_rate, rows }) => has_rate && rows.length > 0);
		return [
			hint(
				`Seen at ${growth.moments} moments from ${formatSeconds(growth.from_s)} to ${formatSeconds(growth.to_s)}. `,
				"A cache that is still filling keeps growing too.",
			),
			warnings([time?.is_cut && "The later moments cannot be read.", growth.caveat]),
			growth.tables.map(
				(found, position) =>
					(found.rows.length > 0 || (position === 0 && !grows)) && trendCard(profile, found, position),
			),
		];
	},
};
