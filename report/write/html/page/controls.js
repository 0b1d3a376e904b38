// The buttons and fields above a tab.

/**
 * A row of buttons that sets one key of the state, and applies the changes in `also`.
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

/** Says which period is chosen, with a link back to the whole run. @param {Profile} profile */
function periodLine({ period, chosenMoments, moments }) {
	if (!period) return div("period", span("faint", "The whole run. Click a moment, or drag an interval."));
	const clock = (/** @type {number} */ time) => formatMoment(time, moments[moments.length - 1].time);
	const rests = chosenMoments.flatMap(({ moment, when }) => {
		const asked = clock(timeToMark(moment, when));
		return asked === moment.clock ? [] : [`from ${asked} to ${moment.clock}`];
	});
	const { from, to } = period;
	const chosen = from ? `From ${momentInFull(from)} to ${momentInFull(to)}` : `At ${momentInFull(to)}`;
	const rested = rests.length > 0 && span("faint", `Little changed ${rests.join(", and ")}.`);
	return div("period", span("chosen", chosen), rested, link(WHOLE_RUN, "Back to the whole run"));
}
