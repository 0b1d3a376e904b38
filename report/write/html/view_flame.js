// The flame graph with its controls.

/** @param {boolean} isSigned @param {Flames} flames */
function flameLegend(isSigned, flames) {
	const kinds = new Set(flames.boxes.map(({ branch }) => flames.profile.names.functions[branch.key]?.kind));
	const meanings = isSigned
		? [
				["change more", "more"],
				["change less", "less"],
				["change", "both ways. A box is as wide as all the changes within it"],
			]
		: [
				["native", "native code"],
				["python", "Python"],
				["runtime", "runtime"],
				["unnamed", "no name"],
			].filter(([kind]) => kinds.has(/** @type {CodeKind} */ (kind)));
	return div(
		"legend",
		meanings.map(([className, text]) => span("key", span(`swatch ${className}`), text)),
	);
}

/** @param {Flames} flames */
function zoomLine({ zoomed: { branch }, profile: { names } }) {
	if (branch.key < 0) return hint("Click a box to zoom in.");
	return div(
		"period",
		span("named", functionLabel(names, branch.key)),
		link({ view: "calls", function: branch.key }, "Callers, callees and lines"),
		link({ zoom: null }, "Zoom out"),
	);
}

/** @type {View} */
const flameView = {
	id: "flame",
	title: "Flame graph",
	hasData: hasStacks,
	followsTime: true,
	controls: (profile) => [
		costChoice(profile),
		choice(
			"direction",
			"Direction",
			[
				["", "Top-down"],
				["up", "Bottom-up"],
			],
			state.get("direction") === "up" ? "up" : "",
			{ zoom: null },
		),
		runtimeToggle(profile),
		searchField("Search"),
	],
	body(profile) {
		const { heap, cost, names } = profile;
		const column = profile.costs[cost];
		if (!heap || !column) return [];
		const tree = heap.tree("functions", profile.isFolded);
		const root = state.get("direction") === "up" ? BottomUp.root(tree, [column]) : new TopDown(tree);
		const isSigned = profile.isSigned(cost);
		if (!root.moved(column))
			return [card("flame", costHeading(profile, cost), emptyNote(isSigned ? "No change." : "Nothing."))];

		const matches = state.get("find").trim() ? names.matching(state.get("find")) : null;
		const flames = new Flames(profile, root, column, matches);
		const found = matches && sumOf(tree.through({ [cost]: column }, matches)[cost] ?? []);
		const share = found === null || isSigned ? "" : ` (${formatShare(found, flames.whole)})`;
		return [
			card(
				"flame",
				costHeading(profile, cost),
				div(
					"spread",
					zoomLine(flames),
					found !== null &&
						html("b", { role: "status" }, `Through matches: ${formatCost(cost, found, isSigned)}${share}`),
					flameLegend(isSigned, flames),
				),
				warnings([heap.pruningNote()]),
				flames.element(),
				flames.hasNarrower && hint("Narrower boxes appear as you zoom in."),
			),
		];
	},
};
