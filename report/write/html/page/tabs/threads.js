// The threads, and the tree of tags of each.

/** @param {ScopeData} scope */
function scopeName({ name }) {
	return name ?? "(no thread)";
}

/** "tid 41". If threads share a row, only the first thread's tid is known. @param {ScopeData} scope */
function scopeDetail({ count = 0, tid }) {
	if (count <= 1) return tid ? `tid ${tid}` : "";
	return counted(count, "thread") + (tid ? `, first tid ${tid}` : "");
}

/** @param {Profile} profile @param {boolean} showsTags */
function scopesCard(profile, showsTags) {
	const { threads: columns, names, moments } = profile;
	const scopes = profile.data.threads?.scopes ?? [];
	if (!columns) return null;
	const lacksMoments = !columns.changes && moments.some(({ kind }) => kind === "saved");
	const period = lacksMoments ? null : profile.period;
	const costs = columns.during(period);
	const keys = profile.offeredCosts(costs);
	const totals = perColumn((column) => {
		const sums = column.slice();
		for (let id = scopes.length - 1; id >= 0; id--) if (scopes[id].parent >= 0) sums[scopes[id].parent] += sums[id];
		return sums;
	});
	const children = scopes.map(() => /** @type {number[]} */ ([]));
	scopes.forEach(({ parent }, id) => children[parent]?.push(id));
	const isFound = searchTest();
	const topLines = showsTags || period || !hasStacks(profile) ? [] : scopes.map(({ top_line = -1 }) => top_line);
	const foundLines = searchText() ? matchingLines(names) : [];
	const matches = scopes.map(
		(scope, id) => isFound(`${scopeName(scope)} ${scopeDetail(scope)}`) || foundLines[topLines[id]],
	);
	const leadsToMatch = [...matches];
	for (let id = scopes.length - 1; showsTags && id >= 0; id--) {
		const { parent } = scopes[id];
		if (parent >= 0 && leadsToMatch[id]) leadsToMatch[parent] = true;
	}
	/** @type {(id: number) => boolean} */
	const isWithinMatch = (id) => id >= 0 && (matches[id] || isWithinMatch(scopes[id].parent));
	const totalOf = (/** @type {number} */ id, /** @type {Float64Array} */ column) => totals(column)[id];
	const figures = costFigures(profile, costs, keys, totalOf, period);
	const show = (/** @type {number} */ id, /** @type {string} */ name) => {
		const top = topLines[id] >= 0 && lineLabel(names, topLines[id], { cost: scopes[id].top_cost ?? null });
		return [
			nameAndLocation(span("name", name), span("where", scopeDetail(scopes[id]))),
			top && span("aside minor", span("faint", "top place "), top),
		];
	};
	const named = nameColumn(showsTags ? "Thread and tag" : "Thread", (id) => scopeName(scopes[id]), show);
	const own = figureColumn(
		"self",
		"Self",
		formatOf(COSTS[keys[0]]),
		(/** @type {number} */ id) => costs[keys[0]]?.[id] ?? 0,
		{
			isSigned: profile.isSigned(keys[0], period),
			help: "Outside inner tags",
		},
	);
	/** @type {Column<number>} */
	const visits = {
		key: "visits",
		title: "Visits",
		isMinor: true,
		value: (id) => (scopes[id].parent < 0 ? 0 : (scopes[id].visits ?? null)),
		show: (id, count) => scopes[id].parent >= 0 && formatCount(count, Boolean(profile.summary.difference)),
	};
	const id = showsTags ? "tags" : "threads";
	const isIdle = (/** @type {number} */ row) =>
		!scopes[row].count && !keys.some((key) => totals(costs[key] ?? new Float64Array())[row]);
	const list = table({
		id,
		sort: keys[0],
		scope: state.get("find"),
		empty: scopes.some(({ count = 0 }) => count > 1)
			? "Nothing matches. Of threads that share a row, only the first one's tid is known."
			: "Nothing matches.",
		columns: showsTags ? [named, own, ...figures, ...(period ? [] : [visits])] : [named, ...figures],
		rows: [...scopes.keys()].filter((row) => scopes[row].parent < 0 && leadsToMatch[row] && !isIdle(row)),
		keyOf: identity,
		childrenOf: showsTags
			? (row) => children[row].filter((child) => leadsToMatch[child] || isWithinMatch(row))
			: undefined,
		startsOpen: () => true,
	});
	const ignoresPeriod = lacksMoments && profile.period;
	return card(
		id,
		profile.title(keys[0], period, `, by ${showsTags ? "tag" : "thread"}`),
		hint(
			"Memory counts for the thread that allocated it, whichever frees it.",
			Boolean(costs.leaked_bytes) && " Suppressed blocks are included.",
		),
		warnings([ignoresPeriod && "These are of the whole run: threads that rules have joined have no moments."]),
		list,
	);
}

/** @type {Tab} */
const threadsTab = {
	id: "threads",
	title: "Threads",
	hasData: ({ data }) => Boolean(data.threads?.scopes.some(({ name }) => name !== null)),
	followsTime: true,
	controls: () => [searchField("Filter")],
	body: (profile) => [scopesCard(profile, false)],
};

/** @type {Tab} */
const tagsTab = {
	...threadsTab,
	id: "tags",
	title: "Tags",
	hasData: ({ data }) => Boolean(data.threads?.scopes.some(({ parent }) => parent >= 0)),
	body: (profile) => [scopesCard(profile, true)],
};
