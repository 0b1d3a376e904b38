// The totals, the top holders, and where the RSS went.

/** @param {number | null | undefined} value @param {(value: number) => string} format */
function ifKnown(value, format) {
	return typeof value === "number" && value >= 0 ? format(value) : "unknown";
}

/** @param {Profile} profile */
function totalsTiles({ facts, data: { standing, live_title }, estimateMark }) {
	const { whole, has_figures } = standing;
	const rss =
		!facts.at &&
		tile(
			"Peak RSS",
			(standing.rss_is_old && (facts.vmhwm_bytes ?? -1) >= 0 ? "≥ " : "") +
				ifKnown(facts.vmhwm_bytes, formatSize),
			facts.merged ? "the sum of their peaks" : !standing.origin && "VmHWM",
		);
	if (!has_figures) return div("tiles", tile("Peak heap", "unknown"), rss);
	const blocks = whole?.leaked_blocks ? `in ${counted(whole.leaked_blocks, "block")}` : "";
	const hidden =
		facts.suppressed_bytes && !facts.filter
			? `of which ${formatSize(facts.suppressed_bytes)} suppressed${estimateMark}`
			: "";
	const when =
		facts.peak_heap_time_s === null
			? facts.merged && "the sum of their peaks"
			: `at ${formatSeconds(facts.peak_heap_time_s)}`;
	return div(
		"tiles",
		!facts.at && tile("Peak heap", ifKnown(facts.peak_heap_bytes, formatSize), when || ""),
		tile(
			live_title,
			ifKnown(facts.live_heap_at_exit_bytes, formatSize),
			[blocks, hidden].filter(Boolean).join(", "),
		),
		facts.allocs !== null &&
			tile("Allocations", formatCount(facts.allocs), `${ifKnown(facts.frees, formatCount)} frees`),
		typeof whole?.temporary === "number" &&
			tile(
				"Temporary",
				formatCount(whole.temporary),
				facts.allocs ? `${formatShare(whole.temporary, facts.allocs)} of the calls` : "",
			),
		typeof whole?.allocated_bytes === "number" && tile("Allocated in all", formatSize(whole.allocated_bytes)),
		rss,
	);
}

/**
 * The change, with the old and the new figure below it.
 * @param {string} label @param {typeof formatSize} format @param {number | null} [old] @param {number | null} [now]
 */
function changeTile(label, format, old, now) {
	const sides = `${ifKnown(old, format)} to ${ifKnown(now, format)}`;
	if (typeof old !== "number" || typeof now !== "number" || old < 0 || now < 0)
		return (old ?? now ?? -1) >= 0 && tile(label, "unknown", sides);
	const share = now !== old && old > 0 ? `, ${now > old ? "+" : ""}${formatShare(now - old, old)}` : "";
	return tile(label, format(now - old, true), sides + share, toneOf(now - old));
}

/** @param {Profile} profile @param {Standing} oldStanding */
function changeTiles({ facts, data: { standing, live_title } }, oldStanding) {
	/** @type {(label: string, format: typeof formatSize, key: "peak_heap_bytes" | "live_heap_at_exit_bytes" | "allocs" | "vmhwm_bytes") => Child} */
	const recorded = (label, format, key) => {
		const side = (
			/** @type {Columns | null | undefined} */ columns,
			/** @type {Standing} */ { has_figures, rss_is_old },
		) => (!columns ? 0 : (key === "vmhwm_bytes" ? rss_is_old : !has_figures) ? null : columns[key]);
		return changeTile(label, format, side(facts.old, oldStanding), side(facts.new, standing));
	};
	/** @type {(label: string, format: typeof formatSize, key: CostKey) => Child} */
	const summed = (label, format, key) => {
		const [old, more] = [oldStanding.whole?.[key], standing.whole?.[key]];
		return typeof old === "number" && typeof more === "number" && changeTile(label, format, old, old + more);
	};
	return div(
		"tiles",
		!facts.at && recorded("Peak heap", formatSize, "peak_heap_bytes"),
		recorded(facts.from ? "Live" : live_title, formatSize, "live_heap_at_exit_bytes"),
		recorded("Allocations", formatCount, "allocs"),
		summed("Temporary", formatCount, "temporary"),
		summed("Allocated in all", formatSize, "allocated_bytes"),
		!facts.at && recorded("Peak RSS", formatSize, "vmhwm_bytes"),
	);
}

/** @param {Profile} profile */
function residencyCard({ data: { residency } }) {
	if (!residency?.length) return null;
	const { rows } = residency[0];
	const last = rows.length - 1;
	const scale = rows[last][1];
	/** @type {Column<number>[]} */
	const columns = [
		{
			key: "name",
			title: "Part",
			isText: true,
			isMain: true,
			value: (row) => row,
			show: (row) => {
				const remarks = residency.map((sample) => sample.rows[row][2]);
				const notes =
					new Set(remarks).size > 1
						? remarks.map((text, i) => text && `${text} ${residency[i].when}`)
						: [remarks[0]];
				return div(
					"stacked",
					row === last ? html("b", {}, rows[row][0]) : rows[row][0],
					notes.map((text) => text && div("faint", text)),
				);
			},
		},
		...residency.map((sample, i) =>
			figureColumn(`sample-${i}`, sample.when, formatSize, (/** @type {number} */ row) => sample.rows[row][1], {
				scale,
			}),
		),
	];
	return card(
		"residency",
		"Where the RSS went",
		table({ id: "residency", columns, rows: [...rows.keys()], keyOf: (row) => row }),
	);
}

/** @param {Profile} profile */
function pythonCard({ facts: { python, difference, inherited_bytes, filter }, data, estimateMark }) {
	if (!python) return null;
	/** @type {[string, Totals][]} */
	const rows = [
		["Objects", python.obj],
		["Buffers (mem)", python.mem],
		["Raw", python.raw],
		["Native code", python.native],
	];
	const isSigned = Boolean(difference);
	const scale = sumOf(rows.map(([, costs]) => Math.abs(costs.peak_bytes ?? 0)));
	return card(
		"python",
		`Python ${python.version ?? ""} by allocator${estimateMark}`,
		filter && hint("Not filtered."),
		Boolean(inherited_bytes) && hint("Without what the process inherited."),
		table({
			id: "python",
			rows,
			keyOf: ([name]) => name,
			columns: [
				{ key: "name", title: "Allocator", isText: true, isMain: true, value: ([name]) => name },
				figureColumn("peak_bytes", data.held_title, formatSize, ([, costs]) => costs.peak_bytes ?? null, {
					scale,
					isSigned,
				}),
				figureColumn("allocs", "Calls", formatCount, ([, costs]) => costs.allocs ?? null, { isSigned }),
			],
		}),
	);
}

/** @param {Profile} profile */
function holdersCard(profile) {
	const { heap, stops } = profile;
	if (!heap || !hasStacks(profile)) return null;
	return card(
		"holders",
		costHeading(profile, "peak_bytes"),
		hint("By the line of your own code that asked for it. Open a row for its callers."),
		placesTable(profile, heap, ["peak_bytes", "peak_blocks"], {
			id: "holders",
			limit: 10,
			colours: stops.length ? seriesOf(profile) : undefined,
		}),
	);
}

/** @type {View} */
const overviewView = {
	id: "overview",
	title: "Overview",
	hasData: () => true,
	body: (profile) => [
		profile.data.old_standing ? changeTiles(profile, profile.data.old_standing) : totalsTiles(profile),
		profile.facts.filter && hint("These totals are not filtered."),
		processBudgetTiles(profile),
		profile.stops.length > 0 &&
			card("heap", "The heap over time", periodLine(profile), new Timeline(profile, "medium").element()),
		div("pair wide-first", holdersCard(profile), div("column", residencyCard(profile), pythonCard(profile))),
		(profile.facts.advice ?? []).slice(0, 3).map(({ text }) => hint(text)),
	],
};
