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
 * @param {(number: number) => string} labelOf
 * @param {{isSigned: boolean, total: number, sort?: string, limit?: number}} options
 */
function histogram(id, title, rows, labelOf, { isSigned, total, sort = "calls", limit = 15 }) {
	const scale = greatestOf(rows.map(([, calls]) => Math.abs(calls)));
	const calls = (/** @type {[number, number]} */ row) => row[1];
	/** @type {Column<[number, number]>[]} */
	const columns = [
		textColumn("name", title, ([number]) => number, { show: ([number]) => labelOf(number) }),
		figureColumn("calls", "Calls", formatCount, calls, { isSigned }),
		...(isSigned ? [] : [shareColumn(calls, total)]),
		{ key: "bar", title: "", isMain: true, value: calls, show: (_, value) => meter("", value, scale, isSigned) },
	];
	const empty = isSigned ? "No change." : "None.";
	return table({ id, columns, rows, keyOf: ([number]) => number, sort, limit, empty });
}

/** @param {[number, number, number][]} reallocs @param {boolean} isSigned */
function reallocsCard(reallocs, isSigned) {
	const CLASSES = 64;
	const [larger, same, smaller] = [1, 0, -1].map((direction) => {
		const jumps = reallocs.filter(([old, now]) => Math.sign(now - old) === direction);
		return formatCount(sumOf(jumps.map(([, , calls]) => calls)), isSigned);
	});
	const label = (/** @type {number} */ jump) =>
		`${formatRoundSize(2 ** Math.floor(jump / CLASSES))}+ to ${formatRoundSize(2 ** (jump % CLASSES))}+`;
	const total = sumOf(reallocs.map(([, , calls]) => calls));
	/** @type {[number, number][]} */
	const rows = reallocs.map(([old, now, calls]) => [old * CLASSES + now, calls]);
	const counts = `To a larger one: ${larger}, the same: ${same}, a smaller: ${smaller}.`;
	return card(
		"reallocs",
		`Reallocs by old and new usable size${changeMark(isSigned)}`,
		hint(`A class such as 64 B+ ends below twice that. ${counts}`),
		histogram("reallocs", "Sizes", rows, label, { isSigned, total }),
	);
}

/** @type {Tab} */
const sizesTab = {
	id: "sizes",
	title: "Sizes",
	hasData: ({ data }) => Boolean(data.sizes?.length || data.reallocs?.length),
	body({ data: { sizes = [], reallocs = [], lacks_profiles }, summary, period }) {
		const isSigned = Boolean(summary.difference);
		const total = sumOf(sizes.map(([, calls]) => calls));
		/** @type {Map<number, number>} */
		const ranges = new Map();
		for (const [size, calls] of sizes) {
			const range = size <= 1 ? size : Math.ceil(Math.log2(size)) + 1;
			ranges.set(range, (ranges.get(range) ?? 0) + calls);
		}
		const exact = sizes.filter(([size]) => size <= EXACT_SIZES);
		const byRange = histogram("sizes", "Size", [...ranges], rangeLabel, {
			isSigned,
			total,
			sort: "name",
			limit: 64,
		});
		const bySize = histogram("commonest", "Size", exact, (size) => `${formatCount(size)} B`, { isSigned, total });
		return [
			warnings([
				period && "These are of the whole run: sizes are not kept for each moment.",
				summary.filter && "These are not filtered: sizes are not recorded for each stack.",
				lacks_profiles && "The processes that have no profile are left out.",
				!summary.sizes_recorded && "Sizes were not recorded in every process.",
				!summary.reallocs_recorded && "Reallocs were not recorded in every process.",
			]),
			div(
				"pair",
				card("sizes", `Calls by requested size${changeMark(isSigned)}`, byRange),
				card("commonest", `${isSigned ? "Most changed" : "Commonest"} sizes up to 4 KiB`, bySize),
			),
			reallocs.length > 0 && reallocsCard(reallocs, isSigned),
		];
	},
};
