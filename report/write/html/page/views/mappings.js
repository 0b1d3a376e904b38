// What the program itself mapped with mmap.

/** They have a peak of their own, and no figures for the heap's. @param {Profile} profile */
function mappingsPeriod({ period }) {
	return [period?.from, period?.to].some((stop) => stop?.kind === "peak") ? null : period;
}

/** @param {Profile} profile */
function mappingsPeriodNote(profile) {
	const isOfWholeRun = profile.period && !mappingsPeriod(profile);
	return isOfWholeRun && "What was mapped at the heap's peak is not known, so this is the whole run.";
}

/** A table for each cost that is known. Its first key ranks it. @param {Profile} profile @param {Layer} mappings */
function mappingsTables(profile, mappings) {
	const period = mappingsPeriod(profile);
	const costs = mappings.ledger.during(period);
	const held =
		period || profile.facts.at
			? profile
					.title("peak_bytes", period)
					.replace(/^(Held|Live)/, "Mapped")
					.replace(" (estimated)", "")
			: "Mapped at their own peak";
	/** @type {[string, string, CostKey[]][]} */
	const tables = [
		["mappings", held, ["peak_bytes", "peak_blocks"]],
		["mapped-at-end", "Mapped at the end", ["leaked_bytes", "leaked_blocks"]],
		["mapping-calls", "Calls of mmap", ["allocs", "allocated_bytes"]],
	];
	return tables.flatMap(([id, title, keys]) => {
		const column = costs[keys[0]];
		if (!column || (keys[0] === "leaked_bytes" && profile.facts.at)) return [];
		const figure = formatCost(keys[0], sumOf(column), profile.isSigned(keys[0], period));
		return [{ id, keys, heading: `${title}: ${figure}` }];
	});
}

/** @param {Profile} profile @param {string} cost */
function mappingsMargin(profile, cost) {
	const { mappings } = profile;
	const found = mappings && mappingsTables(profile, mappings).find(({ keys }) => keys[0] === cost);
	if (!mappings || !found) return null;
	const words = { title: cost === "allocs" ? "Calls of mmap" : "Mapped", heading: found.heading };
	const margin = layerMargin(profile, mappings, found.keys[0], mappingsPeriod(profile), words);
	margin?.notes?.push(warnings([mappingsPeriodNote(profile)]));
	return margin;
}

/** @type {View} */
const mappingsView = {
	id: "mappings",
	title: "Mappings",
	hasData: ({ mappings }) => Boolean(mappings?.places.length),
	followsTime: true,
	controls: (profile) => [runtimeToggle(profile), searchField("Filter")],
	body(profile) {
		const { mappings } = profile;
		if (!mappings) return [];
		return [
			warnings([mappingsPeriodNote(profile), mappings.pruningNote()]),
			mappingsTables(profile, mappings).map(({ id, keys, heading }, position) =>
				card(
					id,
					heading,
					position === 0 && hint("Address space outside the heap, whether it was touched or not."),
					placesTable(profile, mappings, keys, { id, period: mappingsPeriod(profile) }),
				),
			),
		];
	},
};
