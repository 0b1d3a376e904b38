// How often each size was asked for, and what realloc made of which size.

const EXACT_SIZES = 4096;

/** Range 0 is the size 0. Range N ends with 2^(N-1), and starts above the one before. @param {number} range */
function rangeLabel(range) {
	return range <= 2
		? `${range} B`
		: `over ${formatRoundSize(2 ** (range - 2))}, to ${formatRoundSize(2 ** (range - 1))}`;
}

/**
 * @param {string} id @param {string} title @param {[number, number][]} rows A number for each, and its calls.
 * @param {(number: number) => string} labelOf @param {{isSigned: boolean, total: number, sort: string, limit: number}} options
 */
function histogram(id, title, rows, labelOf, { isSigned, total, sort, limit }) {
	const scale = greatestOf(rows.map(([, calls]) => Math.abs(calls)));
	const calls = (/** @type {[number, number]} */ row) => row[1];
	/** @type {Column<[number, number]>[]} */
	const columns = [
		{ key: "name", title, isText: true, value: ([number]) => number, show: ([number]) => labelOf(number) },
		figureColumn("calls", "Calls", formatCount, calls, { isSigned }),
		...(isSigned ? [] : [shareColumn(calls, total)]),
		{ key: "bar", title: "", isMain: true, value: calls, show: (_, value) => meter("", value, scale, isSigned) },
	];
	return table({
		id,
		columns,
		rows,
		keyOf: ([number]) => number,
		sort,
		limit,
		empty: isSigned ? "No change." : "None.",
	});
}

/** @param {[number, number, number][]} reallocs @param {boolean} isSigned */
function reallocsCard(reallocs, isSigned) {
	const CLASSES = 64;
	const sum = (/** @type {number} */ direction) =>
		formatCount(
			sumOf(reallocs.map(([old, now, calls]) => (Math.sign(now - old) === direction ? calls : 0))),
			isSigned,
		);
	const label = (/** @type {number} */ jump) =>
		`${formatRoundSize(2 ** Math.floor(jump / CLASSES))}+ to ${formatRoundSize(2 ** (jump % CLASSES))}+`;
	const total = sumOf(reallocs.map(([, , calls]) => calls));
	return card(
		"reallocs",
		`Reallocs by old and new usable size${changeMark(isSigned)}`,
		hint(
			`A class such as 64 B+ ends below twice that. To a larger one: ${sum(1)}, the same: ${sum(0)}, a smaller: ${sum(-1)}.`,
		),
		histogram(
			"reallocs",
			"Sizes",
			reallocs.map(([old, now, calls]) => [old * CLASSES + now, calls]),
			label,
			{ isSigned, total, sort: "calls", limit: 15 },
		),
	);
}

/** @type {View} */
const sizesView = {
	id: "sizes",
	title: "Sizes",
	hasData: ({ data }) => Boolean(data.sizes?.length || data.reallocs?.length),
	body({ data: { sizes = [], reallocs = [], lacks_profiles }, facts, period }) {
		const isSigned = Boolean(facts.difference);
		const total = sumOf(sizes.map(([, calls]) => calls));
		/** @type {Map<number, number>} */
		const ranges = new Map();
		for (const [size, calls] of sizes) {
			const range = size <= 1 ? size : Math.ceil(Math.log2(size)) + 1;
			ranges.set(range, (ranges.get(range) ?? 0) + calls);
		}
		const exact = sizes.filter(([size]) => size <= EXACT_SIZES);
		return [
			warnings([
				period && "These are of the whole run: sizes are not kept for each moment.",
				facts.filter && "These are not filtered: sizes are not recorded for each stack.",
				lacks_profiles && "The processes that have no profile are left out.",
				!facts.sizes_recorded && "Sizes were not recorded in every process.",
				!facts.reallocs_recorded && "Reallocs were not recorded in every process.",
			]),
			div(
				"pair",
				card(
					"sizes",
					`Calls by requested size${changeMark(isSigned)}`,
					histogram("sizes", "Size", [...ranges], rangeLabel, { isSigned, total, sort: "name", limit: 64 }),
				),
				card(
					"commonest",
					`${isSigned ? "Most changed" : "Commonest"} sizes up to 4 KiB`,
					histogram("commonest", "Size", exact, (size) => `${formatCount(size)} B`, {
						isSigned,
						total,
						sort: "calls",
						limit: 15,
					}),
				),
			),
			reallocs.length > 0 && reallocsCard(reallocs, isSigned),
		];
	},
};
