// The threads, and the tree of tags of each.

/** @param {ScopeData} scope */
function scopeName({ name }) {
	return name ?? "(no thread)";
}

/** @param {Profile} profile @param {boolean} showsTags */
function scopesCard(profile, showsTags) {
	const { threads: ledger, names, stops } = profile;
	const scopes = profile.data.threads?.scopes ?? [];
	if (!ledger) return [];
	const lacksMoments = !ledger.changes && stops.some(({ kind }) => kind === "moment");
	const period = lacksMoments ? null : profile.period;
	const costs = ledger.during(period);
	const keys = profile.offeredCosts(costs);
	const totals = perColumn((column) => {
		const sums = column.slice();
		for (let id = scopes.length - 1; id >= 0; id--) if (scopes[id].parent >= 0) sums[scopes[id].parent] += sums[id];
		return sums;
	});
	const children = scopes.map(() => /** @type {number[]} */ ([]));
	scopes.forEach(({ parent }, id) => children[parent]?.push(id));
	const leadsToMatch = scopes.map((scope) => isFound(scopeName(scope)));
	for (let id = scopes.length - 1; showsTags && id >= 0; id--) {
		const { parent } = scopes[id];
		if (parent >= 0 && leadsToMatch[id]) leadsToMatch[parent] = true;
	}
	/** @type {(id: number) => boolean} */
	const isWithinMatch = (id) => id >= 0 && (isFound(scopeName(scopes[id])) || isWithinMatch(scopes[id].parent));
	const [first, ...others] = costColumns(
		profile,
		costs,
		keys,
		(/** @type {number} */ id, column) => totals(column)[id],
		period,
	);
	const isSigned = profile.isSigned(keys[0], period);
	const format = (/** @type {number} */ figure) => formatCost(keys[0], figure, isSigned);
	/** @type {Column<number>} */
	const named = {
		key: "name",
		title: showsTags ? "Thread and tag" : "Thread",
		isText: true,
		isMain: true,
		value: (id) => scopeName(scopes[id]),
		show(id, name) {
			const { count = 0, tid, top_place = -1 } = scopes[id];
			const which = count > 1 ? counted(count, "thread") : tid ? `tid ${tid}` : "";
			const top = !showsTags && !period && top_place >= 0 && hasStacks(profile);
			return [
				html("span", { class: "name", title: name }, name),
				span("where", which),
				top && span("named aside minor", span("faint", "top place"), lineLabel(names, top_place)),
			];
		},
	};
	const own = figureColumn("self", "Self", format, (/** @type {number} */ id) => costs[keys[0]]?.[id] ?? 0, {
		isSigned,
		help: "Outside inner tags",
	});
	/** @type {Column<number>} */
	const visits = {
		key: "visits",
		title: "Visits",
		isMinor: true,
		value: (id) => (scopes[id].parent < 0 ? 0 : (scopes[id].visits ?? null)),
		show: (id, count) => scopes[id].parent >= 0 && formatCount(count, Boolean(profile.facts.difference)),
	};
	const id = showsTags ? "tags" : "threads";
	const isIdle = (/** @type {number} */ row) =>
		!scopes[row].count && !keys.some((key) => totals(costs[key] ?? new Float64Array())[row]);
	return [
		card(
			id,
			profile
				.title(keys[0], period)
				.replace(/: change|( \(estimated\))?$/, (end) => `, by ${showsTags ? "tag" : "thread"}${end}`),
			hint(
				"Memory counts for the thread that allocated it, whichever frees it.",
				Boolean(costs.leaked_bytes) && " Suppressed blocks are included.",
			),
			warnings([
				lacksMoments &&
					profile.period &&
					"These are of the whole run: threads that rules have joined have no moments.",
			]),
			table({
				id,
				sort: keys[0],
				scope: state.get("find"),
				empty: "No name matches.",
				columns: [
					named,
					...(showsTags ? [own] : []),
					first,
					...others,
					...(showsTags && !period ? [visits] : []),
				],
				rows: [...scopes.keys()].filter((row) => scopes[row].parent < 0 && leadsToMatch[row] && !isIdle(row)),
				keyOf: (row) => row,
				childrenOf: showsTags
					? (row) => children[row].filter((child) => leadsToMatch[child] || isWithinMatch(row))
					: undefined,
				startsOpen: () => true,
			}),
		),
	];
}

/** @type {View} */
const threadsView = {
	id: "threads",
	title: "Threads",
	hasData: ({ data }) => Boolean(data.threads?.scopes.some(({ name }) => name !== null)),
	followsTime: true,
	controls: () => [searchField("Filter")],
	body: (profile) => scopesCard(profile, false),
};

/** @type {View} */
const tagsView = {
	...threadsView,
	id: "tags",
	title: "Tags",
	hasData: ({ data }) => Boolean(data.threads?.scopes.some(({ parent }) => parent >= 0)),
	body: (profile) => scopesCard(profile, true),
};
