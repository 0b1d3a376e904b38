// The buttons and fields above a view.

/**
 * One of several, kept under a key of the state.
 * @param {string} key @param {string} label @param {[string, string][]} options Values, with their titles.
 * @param {string} chosen @param {Changes} also
 */
function choice(key, label, options, chosen, also = {}) {
	const buttons = options.map(([value, title]) =>
		html(
			"button",
			{
				"aria-pressed": String(value === chosen),
				"data-focus": `${key} ${value}`,
				click: () => state.set({ ...also, [key]: value }),
			},
			title,
		),
	);
	return html("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/** @param {Profile} profile */
function costChoice(profile) {
	return choice(
		"cost",
		"Cost",
		profile.offeredCosts().map((key) => [key, profile.shortTitle(key)]),
		profile.cost,
	);
}

/** @param {string} label @param {boolean} isOn @param {Changes} opposite */
function toggle(label, isOn, opposite) {
	const box = html("input", {
		type: "checkbox",
		checked: isOn,
		"data-focus": label,
		change: () => state.set(opposite),
	});
	return html("label", { class: "toggle" }, box, label);
}

/** @param {Profile} profile */
function runtimeToggle(profile) {
	return toggle("Fold runtime frames", profile.isFolded, { runtime: profile.isFolded ? "shown" : null, zoom: null });
}

/** The text is the state's "find". @param {string} label */
function searchField(label) {
	const field = html("input", {
		type: "search",
		placeholder: `${label}  ( / )`,
		"aria-label": label,
		"data-focus": "find",
	});
	field.value = state.get("find");
	field.spellcheck = false;
	field.addEventListener("input", () => state.set({ find: field.value }, "typing"));
	return field;
}

/** Whether some of the texts hold what is searched for. @param {...(string | null | undefined)} texts */
function isFound(...texts) {
	const wanted = state.get("find").trim().toLowerCase();
	return !wanted || texts.some((text) => text?.toLowerCase().includes(wanted));
}

/** Says what is chosen in the timeline, and undoes it. @param {Profile} profile */
function periodLine({ period }) {
	if (!period) return div("period", span("faint", "The whole run. Click a moment, or drag an interval."));
	return div(
		"period",
		span(
			"chosen",
			period.from ? `From ${stopInFull(period.from)} to ${stopInFull(period.to)}` : `At ${stopInFull(period.to)}`,
		),
		link(WHOLE_RUN, "Back to the whole run"),
	);
}
