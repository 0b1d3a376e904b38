// What the program itself mapped with mmap.

/** @type {View} */
const mappingsView = {
	id: "mappings",
	title: "Mappings",
	hasData: ({ mappings }) => Boolean(mappings?.places.length),
	followsTime: true,
	controls: (profile) => [runtimeToggle(profile), searchField("Filter")],
	body(profile) {
		const { mappings, facts } = profile;
		if (!mappings) return [];
		// They have a peak of their own, and no figures for the heap's.
		const touchesPeak = [profile.period?.from, profile.period?.to].some((stop) => stop?.kind === "peak");
		const period = touchesPeak ? null : profile.period;
		const costs = mappings.ledger.during(period);
		const isSigned = profile.isSigned("peak_bytes", period);
		const held = formatSize(sumOf(costs.peak_bytes ?? []), isSigned);
		const title =
			period || facts.at
				? profile
						.title("peak_bytes", period)
						.replace(/^(Held|Live)/, "Mapped")
						.replace(" (estimated)", "")
				: "Mapped at their own peak";
		/** @type {(id: string, keys: CostKey[]) => Child} */
		const places = (id, keys) => placesTable(profile, mappings, keys, { id, period });
		return [
			warnings([
				touchesPeak && "What was mapped at the heap's peak is not known, so this is the whole run.",
				mappings.pruningNote(),
			]),
			card(
				"mappings",
				`${title}: ${held}`,
				hint("Address space outside the heap, whether it was touched or not."),
				places("mappings", ["peak_bytes", "peak_blocks"]),
			),
			costs.leaked_bytes &&
				!facts.at &&
				card(
					"mapped-at-end",
					`Mapped at the end: ${formatSize(sumOf(costs.leaked_bytes), isSigned)}`,
					places("mapped-at-end", ["leaked_bytes", "leaked_blocks"]),
				),
			costs.allocs &&
				card(
					"mapping-calls",
					`Calls of mmap: ${formatCount(sumOf(costs.allocs), Boolean(facts.difference))}`,
					places("mapping-calls", ["allocs", "allocated_bytes"]),
				),
		];
	},
};
