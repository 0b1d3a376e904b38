// The totals, the top holders, and where the RSS went.

/** @param {number | null | undefined} value @param {(value: number) => string} format */
function ifKnown(value, format) {
	return typeof value === "number" && value >= 0 ? format(value) : "unknown";
}

/** The totals that have a tile of their own, with its label. @param {Profile} profile @returns {Record<string, string>} */
function totalLabels({ summary, data, estimateMark }) {
	return {
		peak: "Peak heap",
		pages: "Estimated pages",
		live: summary.from ? "Live" : data.live_title,
		...(data.old_origin && { suppressed: `Suppressed${estimateMark}` }),
		allocs: "Allocations",
		temporary: "Temporary",
		allocated: "Allocated in all",
		peak_rss: "Peak RSS",
	};
}

/** What is said below each total, unless it is a change. @param {Profile} profile @returns {Record<string, Child>} */
function totalDetails({ summary, data, estimateMark }) {
	const { peak, live_blocks, suppressed, allocs, frees, temporary, requested } = data.totals;
	const ofSum = Boolean(summary.merged) && "the sum of their peaks";
	const live = [
		live_blocks && `in ${counted(live_blocks.value, "block")}`,
		suppressed && `of which ${formatSize(suppressed.value)} suppressed${estimateMark}`,
	];
	return {
		peak:
			peak &&
			peak.value >= 0 &&
			(summary.peak_heap_time_s === null ? ofSum : `at ${formatSeconds(summary.peak_heap_time_s)}`),
		pages: !summary.at && "at their own peak",
		live: live.filter(Boolean).join(", "),
		allocs: `${ifKnown(frees?.value, formatCount)} frees`,
		temporary:
			temporary && allocs && allocs.value > 0 && `${formatShare(temporary.value, allocs.value)} of the calls`,
		allocated: requested && `for ${formatSize(requested.value)} requested`,
		peak_rss: ofSum || (!data.origin.format && "VmHWM"),
	};
}

/** @param {Profile} profile */
function totalsTiles(profile) {
	const details = totalDetails(profile);
	const tiles = Object.entries(totalLabels(profile)).map(([key, label]) => {
		const total = profile.data.totals[key];
		if (!total) return null;
		if (profile.data.old_origin) return changeTile(label, formatOf(total), total.old, total.value);
		const figure = ifKnown(total.value, (value) => (total.is_lower_bound ? "≥ " : "") + formatOf(total)(value));
		return tile(label, total.is_small ? "under 16 MiB" : figure, details[key]);
	});
	return div("tiles", tiles);
}

/**
 * The change, with the old and the new figure below it. A figure below 0 is unknown.
 * @param {string} label @param {typeof formatSize} format @param {number} old @param {number} now
 */
function changeTile(label, format, old, now) {
	const sides = `${ifKnown(old, format)} to ${ifKnown(now, format)}`;
	if (old < 0 || now < 0) return tile(label, "unknown", sides);
	const share = now !== old && old > 0 ? `, ${now > old ? "+" : ""}${formatShare(now - old, old)}` : "";
	return tile(label, format(now - old, true), sides + share, toneOf(now - old));
}

/** @param {Profile} profile */
function residencyCard({ data: { residency } }) {
	if (!residency?.length) return null;
	const { rows } = residency[0];
	const last = rows.length - 1;
	const scale = rows[last][1];
	const show = (/** @type {number} */ row) => {
		const remarks = residency.map((sample) => sample.rows[row][2]);
		const differ = new Set(remarks).size > 1;
		const notes = differ ? remarks.map((text, i) => text && `${text} ${residency[i].when}`) : [remarks[0]];
		const label = row === last ? html("b", {}, rows[row][0]) : rows[row][0];
		return div("stacked", label, ...notes.map((text) => text && div("faint", text)));
	};
	const figures = residency.map(({ when, rows }, i) =>
		figureColumn(`sample-${i}`, when, formatSize, (/** @type {number} */ row) => rows[row][1], { scale }),
	);
	const columns = [nameColumn("Part", identity, show), ...figures];
	const parts = table({ id: "residency", columns, rows: [...rows.keys()], keyOf: identity });
	return card("residency", "Where the RSS went", parts);
}

/** @param {Profile} profile */
function pythonCard({ summary: { python, difference, inherited_bytes, filter }, data, estimateMark }) {
	if (!python) return null;
	const domains = { Objects: python.obj, "Buffers (mem)": python.mem, Raw: python.raw, "Native code": python.native };
	const rows = Object.entries(domains).map(([name, costs]) => ({
		name,
		held: costs.peak_bytes,
		calls: costs.allocs,
	}));
	const isSigned = Boolean(difference);
	const scale = sumOf(rows.map(({ held }) => Math.abs(held ?? 0)));
	/** @type {Column<typeof rows[0]>[]} */
	const columns = [
		nameColumn("Allocator", ({ name }) => name),
		figureColumn("peak_bytes", data.held_title, formatSize, ({ held }) => held, { scale, isSigned }),
		figureColumn("allocs", "Calls", formatCount, ({ calls }) => calls, { isSigned }),
	];
	return card(
		"python",
		`Python ${python.version ?? ""} by allocator${estimateMark}`,
		filter && hint("Not filtered."),
		Boolean(inherited_bytes) && hint("Without what the process inherited."),
		table({ id: "python", rows, columns, keyOf: ({ name }) => name }),
	);
}

/** @param {Profile} profile */
function footprintCard({ data: { footprint } }) {
	if (!footprint) return null;
	const { bytes, shared_bytes, parts } = footprint;
	const size = (/** @type {typeof parts[0]} */ part) => part[1];
	/** @type {Column<typeof parts[0]>[]} */
	const columns = [
		nameColumn("Part", ([label]) => label),
		figureColumn("bytes", "Resident", formatSize, size, { scale: bytes }),
		shareColumn(size, bytes),
	];
	return card(
		"footprint",
		`Private memory: ${formatSize(bytes)}`,
		hint("At the highest RSS, without files, shared memory and heapline's own."),
		table({ id: "footprint", rows: parts, columns, keyOf: ([label]) => label, sort: "bytes" }),
		shared_bytes > 0 &&
			hint(`Besides that, ${formatSize(shared_bytes)} of shared memory was resident: see Mappings.`),
	);
}

/** The heap and the estimated pages in one ranking. @param {Profile} profile @param {Sites} combined @param {number} limit */
function combinedCard(profile, combined, limit) {
	const colours = profile.moments.length ? seriesOf(profile, combined) : undefined;
	return card(
		"holders",
		combinedHeading(profile, combined),
		hint(
			"By the line of your own code that asked for it, or that ran as its pages grew. Open a row for its callers.",
		),
		blamedLinesTable(profile, combined, ["peak_bytes"], { id: "holders", limit, colours }),
	);
}

/** @param {Profile} profile */
function holdersCard(profile) {
	const { heap, combined, moments } = profile;
	if (!heap || !hasStacks(profile)) return null;
	if (combined && profile.leadingSites === combined) return combinedCard(profile, combined, 10);
	const colours = moments.length && !combined ? seriesOf(profile) : undefined;
	return card(
		"holders",
		costHeading(profile, "peak_bytes"),
		hint("By the line of your own code that asked for it. Open a row for its callers."),
		blamedLinesTable(profile, heap, ["peak_bytes", "peak_blocks"], { id: "holders", limit: 10, colours }),
	);
}

/** @type {Tab} */
const overviewTab = {
	id: "overview",
	title: "Overview",
	hasData: () => true,
	body: (profile) => [
		totalsTiles(profile),
		profile.summary.filter && hint("These totals are not filtered."),
		processBudgetTiles(profile),
		profile.moments.length > 0 &&
			card(
				"heap",
				timelineTitle(profile),
				periodLine(profile),
				new Timeline(profile, "medium", profile.combined).element(),
			),
		div(
			"pair wide-first",
			holdersCard(profile),
			div("column", footprintCard(profile), residencyCard(profile), pythonCard(profile)),
		),
		(profile.summary.advice ?? []).slice(0, 3).map(({ text }) => hint(text)),
	],
};
