// The flame graph with its controls.

const FLAME_DIRECTIONS = { "": "Top-down", up: "Bottom-up" };

/** @param {Flames} flames */
function flameLegend({ isSigned, colours, boxes }) {
	if (!isSigned) return colours.legend(boxes.flatMap(({ branch, collapsed }) => (collapsed ? [] : [branch.key])));
	const both = "both ways. A box is as wide as all the changes within it";
	return div("legend", legendKey("change more", "more"), legendKey("change less", "less"), legendKey("change", both));
}

/** @param {Flames} flames */
function zoomLine({ zoomed: { branch }, profile: { names } }) {
	if (branch.key < 0) return hint("Click a box to zoom in.");
	return div(
		"period",
		functionLabel(names, branch.key),
		link({ view: "calls", function: branch.key }, "Callers, callees and lines"),
		link({ zoom: null }, "Zoom out"),
	);
}

/** @type {Tab} */
const flameTab = {
	id: "flame",
	title: "Flame graph",
	hasData: hasStacks,
	followsTime: true,
	controls: (profile) => [
		costChoice(profile),
		choice("direction", "Direction", FLAME_DIRECTIONS, state.get("direction") === "up" ? "up" : "", { zoom: null }),
		runtimeToggle(profile),
		searchField("Search"),
	],
	body(profile) {
		const { cost } = profile;
		const sites = cost === "peak_bytes" ? profile.leadingSites : profile.heap;
		const column = sites?.columns.during(profile.period)[cost];
		if (!sites || !column) return [];
		const hasPages = sites === profile.combined;
		const heading = hasPages
			? `${combinedHeading(profile, sites)}, with estimated pages`
			: costHeading(profile, cost);
		const tree = sites.tree("functions", profile.isFolded);
		const root = state.get("direction") === "up" ? BottomUp.root(tree, [column]) : new TopDown(tree);
		const isSigned = profile.isSigned(cost);
		if (!root.moved(column)) return [card("flame", heading, emptyNote(isSigned ? "No change." : "Nothing."))];

		const search = StackSearch.of(sites);
		const flames = new Flames(profile, root, column, search?.marks(tree, column));
		return [
			card(
				"flame",
				heading,
				div("spread", zoomLine(flames), search?.status(cost, column, isSigned), flameLegend(flames)),
				warnings([sites.pruningNote()]),
				flames.element(),
				search && profile.isFolded && hint("A box is also marked if a match is folded into it."),
				flames.hasNarrower && hint("Narrower boxes appear as you zoom in."),
			),
		];
	},
};
