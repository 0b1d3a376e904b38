// The buttons and fields above a view.

/**
 * One of several, kept under a key of the state.
 * @param {string} key @param {string} label @param {Record<string, string>} titles Of the buttons, by their values.
 * @param {string} chosen @param {Changes} also
 */
function choice(key, label, titles, chosen, also = {}) {
	const buttons = Object.entries(titles).map(([value, title]) => {
		const click = () => state.set({ ...also, [key]: value });
		return html(
			"button",
			{ "aria-pressed": String(value === chosen), "data-focus": `${key} ${value}`, click },
			title,
		);
	});
	return html("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/** @param {Profile} profile @param {string} chosen */
function costChoice(profile, chosen = profile.cost) {
	const titles = Object.fromEntries(profile.offeredCosts().map((key) => [key, profile.shortTitle(key)]));
	return choice("cost", "Cost", titles, chosen, { margin: null });
}

/** @param {string} label @param {boolean} isOn @param {Changes} opposite */
function toggle(label, isOn, opposite) {
	const change = () => state.set(opposite);
	const box = html("input", { type: "checkbox", checked: isOn, "data-focus": label, change });
	return html("label", { class: "toggle" }, box, label);
}

/** @param {Profile} profile */
function runtimeToggle(profile) {
	return toggle("Fold runtime frames", profile.isFolded, { runtime: profile.isFolded ? "shown" : null, zoom: null });
}

/** Says what is chosen in the timeline, and undoes it. @param {Profile} profile */
function periodLine({ period, spots, stops }) {
	if (!period) return div("period", span("faint", "The whole run. Click a moment, or drag an interval."));
	const clock = (/** @type {number} */ time) => formatMoment(time, stops[stops.length - 1].time);
	const rests = spots.flatMap(({ stop, when }) => {
		const asked = clock(timeToMark(stop, when));
		return asked === stop.clock ? [] : [`from ${asked} to ${stop.clock}`];
	});
	const { from, to } = period;
	const chosen = from ? `From ${stopInFull(from)} to ${stopInFull(to)}` : `At ${stopInFull(to)}`;
	const rested = rests.length > 0 && span("faint", `Little changed ${rests.join(", and ")}.`);
	return div("period", span("chosen", chosen), rested, link(WHOLE_RUN, "Back to the whole run"));
}
