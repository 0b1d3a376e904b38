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
function spaceTables(profile, { id, end_id, calls_id, verb, calls_title }, sites) {
	const period = spacePeriod(profile);
	const costs = sites.columns.during(period);
	const tables = [
		{ id, title: verb, when: heldWhen(profile, period), keys: ["peak_bytes", "peak_blocks"] },
		{ id: end_id, title: verb, when: " at the end", keys: ["leaked_bytes", "leaked_blocks"] },
		{ id: calls_id, title: calls_title, when: "", keys: ["allocs", "allocated_bytes"] },
	];
	return tables.flatMap(({ id, title, when, keys }) => {
		if (!profile.offeredCosts(costs).includes(keys[0])) return [];
		const figure = formatCost(keys[0], sumOf(costs[keys[0]] ?? []), profile.isSigned(keys[0], period));
		return [{ id, keys, title, heading: `${title}${when}: ${figure}` }];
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
				const lines = blamedLinesTable(profile, sites, keys, { id, period: spacePeriod(profile) });
				return card(id, heading, position === 0 && hint(space.hint), lines);
			});
			return [warnings([spacePeriodNote(profile, space), sites.pruningNote()]), cards];
		},
	};
}
