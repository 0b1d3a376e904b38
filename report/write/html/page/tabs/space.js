// A tab for each space other than the heap, such as the mappings.

/** Another space has a peak of its own, and no figures at the heap's peak. @param {Profile} profile */
function spacePeriod({ period }) {
	return [period?.from, period?.to].some((moment) => moment?.kind === "peak") ? null : period;
}

/** @param {Profile} profile @param {SpaceRow} space */
function spacePeriodNote(profile, { verb }) {
	const isOfWholeRun = profile.period && !spacePeriod(profile);
	return isOfWholeRun && `What was ${verb.toLowerCase()} at the heap's peak is not known, so this is the whole run.`;
}

/** " at their own peak", or the time that the user chose instead. @param {Profile} profile @param {Period} period */
function heldWhen(profile, period) {
	const { summary, data } = profile;
	if (!period && !summary.at) return " at their own peak";
	const when = period || summary.from ? periodPhrase("peak_bytes", period) : ` at ${data.moment_label}`;
	return when + changeMark(profile.isSigned("peak_bytes", period));
}

/** The tables whose first cost, which ranks them, is known. @param {Profile} profile @param {SpaceRow} space @param {Sites} sites */
function spaceTables(profile, { id, end_id, calls_id, verb, calls_title, counts_blocks }, sites) {
	const period = spacePeriod(profile);
	const costs = sites.columns.during(period);
	const blocks = (/** @type {CostKey} */ key) => (counts_blocks ? [key] : []);
	const tables = [
		{ id, title: verb, when: heldWhen(profile, period), keys: ["peak_bytes", ...blocks("peak_blocks")] },
		{ id: end_id, title: verb, when: " at the end", keys: ["leaked_bytes", ...blocks("leaked_blocks")] },
		{ id: calls_id, title: calls_title, when: "", keys: [...blocks("allocs"), "allocated_bytes"] },
	];
	return tables.flatMap(({ id, title, when, keys }) => {
		if (!profile.offeredCosts(costs).includes(keys[0])) return [];
		const figure = formatCost(keys[0], sumOf(costs[keys[0]] ?? []), profile.isSigned(keys[0], period));
		return [{ id, keys, title, when, heading: `${title}${when}: ${figure}` }];
	});
}

/** @param {Profile} profile @param {SpaceRow} space @param {CostKey} cost */
function spaceMargin(profile, space, cost) {
	const sites = profile.spaces.get(space.id);
	const found = sites && spaceTables(profile, space, sites).find(({ keys }) => keys[0] === cost);
	if (!found) return null;
	const margin = sitesMargin(profile, sites, cost, spacePeriod(profile), found);
	margin?.notes?.push(warnings([spacePeriodNote(profile, space)]));
	return margin;
}

/** The sums of each kind of mapping, or of each pool. @param {Profile} profile @param {SpaceRow} space @param {Sites} sites */
function groupsCard(profile, space, sites) {
	const { groups, site_groups } = sites.data;
	if (!space.group_title || !groups?.length || !site_groups) return null;
	const period = spacePeriod(profile);
	const whole = sites.columns.during(period);
	const search = StackSearch.of(sites);
	const costs = search?.keep(whole) ?? whole;
	const indexes = new Map(groups.map(({ id }, index) => [id, index]));
	const groupOfSite = new Int32Array(site_groups.map((id) => indexes.get(id) ?? groups.length));
	const byGroup = perColumn((column) => sumByGroup(column, groupOfSite, groups.length + 1));
	const tables = spaceTables(profile, space, sites);
	/** @type {Column<number>[]} */
	const figures = tables.flatMap(({ keys: [key], title, when }) => {
		const column = costs[key];
		const options = { isSigned: profile.isSigned(key, period), isMinor: key !== tables[0].keys[0] };
		const value = (/** @type {number} */ row) => (column ? byGroup(column)[row] : 0);
		return [figureColumn(key, title + when, formatOf(COSTS[key]), value, options)];
	});
	if (!period && !search && groups.every(({ own_peak }) => own_peak !== null))
		figures.unshift(figureColumn("own_peak", "Most at any time", formatSize, (row) => groups[row].own_peak ?? 0));
	const id = `${space.id}-groups`;
	const columns = [nameColumn(space.group_title, (/** @type {number} */ row) => groups[row].name), ...figures];
	const sums = table({
		id,
		rows: [...groups.keys()],
		columns,
		keyOf: (row) => row,
		sort: figures[0]?.key,
		limit: 10,
	});
	return card(id, `By ${space.group_title.toLowerCase()}`, sums);
}

/** @param {SpaceRow} space @returns {Tab} */
function spaceTab(space) {
	return {
		id: space.id,
		title: space.title,
		hasData: ({ spaces }) => Boolean(spaces.get(space.id)?.blamedLines.length),
		followsTime: true,
		controls: (profile) => [runtimeToggle(profile), searchField("Filter")],
		body(profile) {
			const sites = profile.spaces.get(space.id);
			if (!sites) return [];
			const cards = spaceTables(profile, space, sites).map(({ id, keys, heading }, position) => {
				const options = { id, period: spacePeriod(profile), groupTitle: space.group_title };
				const lines = blamedLinesTable(profile, sites, keys, options);
				return card(id, heading, position === 0 && hint(space.hint), lines);
			});
			return [
				warnings([spacePeriodNote(profile, space), sites.pruningNote()]),
				groupsCard(profile, space, sites),
				cards,
			];
		},
	};
}
