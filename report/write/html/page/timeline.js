// The heap over time, stacked by its heaviest blamed lines. A click chooses a moment, and a drag an interval.
// The areas come from the moments, which have the costs of each stack. The outline and the RSS come from the
// points, which are finer but have only totals.

const SERIES_COUNT = 7;
const PLOT = 1000; // the drawing's width and height, which are stretched to fit
const DRAG_PIXELS = 5;
const MOST_RSS_PER_HEAP = 8; // RSS starts hidden above this many times the peak, as it would flatten the heap
const PEAK_PIXELS = 8; // the pointer snaps to the peak within this distance

/** The blamed lines that ever held most, each with the number of its colour. @param {Profile} profile */
function seriesOf(profile, sites = profile.heap) {
	const held = profile.heldAtMoments(sites);
	const most = held.length
		? held[0].map((_, blamed) => greatestOf(held.map((blamedLines) => blamedLines[blamed])))
		: [];
	const ranked = [...most.keys()].filter((blamed) => most[blamed] > 0).sort((a, b) => most[b] - most[a]);
	return new Map(ranked.slice(0, SERIES_COUNT).map((blamed, colour) => [blamed, colour]));
}

/** @param {Profile} profile */
function timelineTitle({ combined }) {
	return combined ? "The heap and the estimated pages over time" : "The heap over time";
}

/** @param {Moment} moment @returns {MomentChoice} */
function choiceOf(moment) {
	return { moment, when: moment.id };
}

class Timeline {
	/** @param {Profile} profile @param {"strip" | "medium" | "tall"} size */
	constructor(profile, size, sites = profile.heap) {
		const { moments, data, summary } = profile;
		this.profile = profile;
		this.size = size;
		this.sites = sites;
		this.hasPages = sites !== profile.heap;
		this.series = seriesOf(profile, sites);
		this.points = data.time?.points ?? [];
		this.end = moments[moments.length - 1].time;
		this.peak = moments.find(({ kind }) => kind === "peak") ?? moments[0];
		this.totals = profile.heldAtMoments(sites).map(sumOf);
		const mostRss = greatestOf(this.points.map(([, , , rss]) => rss));
		const fitsRss = this.hasPages || mostRss <= MOST_RSS_PER_HEAP * (summary.peak_heap_bytes || Infinity);
		this.hasRss = mostRss > 0;
		this.showsRss = this.hasRss && size !== "strip" && (state.get("rss") ? state.get("rss") === "shown" : fitsRss);
		// A filter does not apply to the points.
		this.showsHighest = !this.hasPages && (!summary.filter || size !== "strip");
		const highs = this.points.map(([, , high, rss]) =>
			Math.max(this.showsHighest ? high : 0, this.showsRss ? rss : 0),
		);
		this.top = Math.max(greatestOf(highs), greatestOf(this.totals), 1) * 1.06;
		this.riseTime = this.end / 200; // how long a step in the heap is drawn to take
		this.restEnds = moments.slice(1).map((_, moment) => this.endOfRest(moment));
		this.band = div("band");
		this.cursor = div("cursor");
	}

	/** The time at which the points show the heap leaving the level of a moment. @param {number} moment Its index. */
	endOfRest(moment) {
		const { time } = this.profile.moments[moment];
		const total = this.totals[moment];
		// The points do not have the pages, so those are drawn level until they are next known.
		if (this.hasPages) return Math.max(time, this.profile.moments[moment + 1].since - this.riseTime);
		const slack = Math.abs(this.totals[moment + 1] - total) / 20;
		const moved = this.points.find(
			([at, live, high]) => at > time && (high - total > slack || total - live > slack),
		);
		return Math.max(time, moved ? moved[0] - this.riseTime : time);
	}

	/** @param {[number, number][]} points Times, with bytes. */
	coordinates(points) {
		const x = (/** @type {number} */ time) => ((PLOT * Math.min(time, this.end)) / this.end).toFixed(2);
		const y = (/** @type {number} */ bytes) => (PLOT * (1 - Math.max(bytes, 0) / this.top)).toFixed(2);
		return points.map(([time, bytes]) => `${x(time)},${y(bytes)}`).join(" ");
	}

	/** An area is filled down to the axis, so draw the higher areas first. @param {string} className @param {number[]} heights */
	area(className, heights) {
		const { moments } = this.profile;
		/** @type {[number, number][]} */
		const outline = [[moments[0].time, 0]];
		moments.forEach(({ since, time }, i) => {
			if (i > 0) {
				const arrival = Math.min(Math.max(since, moments[i - 1].time), time);
				outline.push([Math.min(this.restEnds[i - 1], arrival), heights[i - 1]], [arrival, heights[i]]);
			}
			outline.push([time, heights[i]]);
		});
		return svg("polygon", { class: className, points: this.coordinates([...outline, [this.end, 0]]) });
	}

	areas() {
		const held = this.profile.heldAtMoments(this.sites);
		let heights = held.map(() => 0);
		const stacked = [...this.series].map(([blamed, colour]) => {
			heights = heights.map((height, moment) => height + Math.max(held[moment][blamed], 0));
			return this.area(`series-${colour}`, heights);
		});
		return [this.area("series-rest", this.totals), ...stacked.reverse()];
	}

	/** A point is recorded only when the heap changes, so each level is drawn flat until just before the next point. */
	lines() {
		/** @type {[number, number][][]} */
		const [highest, resident] = [[[0, 0]], []];
		let [before, heap, lastRss] = [0, this.profile.summary.inherited_bytes ?? 0, 0];
		for (const [time, live, high, rss] of this.points) {
			const start = Math.max(before, time - this.riseTime);
			highest.push([before, heap], [start, heap], [start, high], [time, high]);
			if (rss > 0 && lastRss) resident.push([start, lastRss]);
			if (rss > 0) resident.push([time, (lastRss = rss)]);
			[before, heap] = [time, live];
		}
		highest.push([before, heap], [this.end, heap], [this.end, 0]);
		return {
			highest: this.showsHighest && svg("polygon", { class: "highest", points: this.coordinates(highest) }),
			resident: this.showsRss && svg("polyline", { class: "rss", points: this.coordinates(resident) }),
		};
	}

	/** @param {number} time */
	left(time) {
		return `left:${percent(time / this.end)}`;
	}

	marks() {
		const { moments, summary } = this.profile;
		const dumps = summary.dumps ?? [];
		const peak = this.peak.time;
		const side = (/** @type {number} */ time) => (time > 0.8 * this.end ? "before" : "after");
		let lastLabelled = -Infinity;
		const dumpMarks = dumps.map(({ time_s, number, label }) => {
			const hasRoom = time_s - lastLabelled > this.end / 8;
			if (hasRoom) lastLabelled = time_s;
			const text = hasRoom && span(side(time_s), label ?? `dump ${number}`);
			return html("div", { class: "mark dump", style: this.left(time_s) }, text);
		});
		return [
			...moments.map(({ time }) => html("div", { class: "notch", style: this.left(time) })),
			...dumpMarks,
			html(
				"div",
				{ class: "mark peak", style: this.left(peak) },
				span(side(peak), this.hasPages ? "heap's peak" : "peak"),
			),
		];
	}

	axes() {
		const sizes = sizeLevels(this.top, this.size === "strip" ? 1.9 : 5);
		const [unit, seconds] = timeUnitOf(this.end);
		const times = ticksTo(this.end / seconds, TIME_STEPS, innerWidth < 700 ? 4 : 9).map((time) =>
			html("div", { class: "tick", style: this.left(time * seconds) }, `${Number(time.toFixed(6))} ${unit}`),
		);
		return [...sizes, ...times];
	}

	/** @param {MomentChoice[]} choices None, a moment, or the ends of an interval. */
	mark(choices) {
		const [from, to = from] = choices.map(({ moment, when }) => timeToMark(moment, when));
		this.band.hidden = !choices.length;
		if (!choices.length) return;
		this.band.classList.toggle("interval", choices.length > 1);
		this.band.setAttribute("style", `${this.left(from)};width:${percent((to - from) / this.end)}`);
	}

	/** The two ends of an interval in the order of time, or one choice if they are the same moment. @param {MomentChoice} a @param {MomentChoice} b */
	between(a, b) {
		const { moments } = this.profile;
		return a.moment === b.moment ? [b] : moments.indexOf(a.moment) < moments.indexOf(b.moment) ? [a, b] : [b, a];
	}

	/** @param {MomentChoice[]} choices @param {"step"} [kind] */
	choose([first, second], kind) {
		state.set({ ...WHOLE_RUN, ...(second ? { from: first.when, to: second.when } : { at: first.when }) }, kind);
	}

	/** The moment whose figures the picture shows at a time, or the nearest. @param {number} time */
	momentDrawnAt(time) {
		const { moments } = this.profile;
		const nearest = nearestMoment(moments, time);
		const distances = moments.map((moment, i) => {
			const restEnd = Math.min(this.restEnds[i] ?? this.end, moments[i + 1]?.since ?? this.end);
			return distanceOutside(time, moment.since, Math.max(restEnd, moment.time));
		});
		const least = Math.min(...distances);
		// A tie goes to the moment that --at would choose.
		return distances[moments.indexOf(nearest)] === least ? nearest : moments[distances.indexOf(least)];
	}

	/** @param {HTMLElement} plot @param {PointerEvent} event @param {boolean} isDrag @returns {MomentChoice} */
	choiceUnder(plot, event, isDrag) {
		const { moments } = this.profile;
		const { left, width } = plot.getBoundingClientRect();
		const pixel = this.end / width; // in seconds
		const time = Math.min(Math.max((event.clientX - left) * pixel, 0), this.end);
		// A drag out of the picture reaches the start or the end, however near the peak is to them.
		if (isDrag && (time === 0 || time === this.end)) return choiceOf(moments[time ? moments.length - 1 : 0]);
		if (Math.abs(this.peak.time - time) < PEAK_PIXELS * pixel) return choiceOf(this.peak);
		const moment = this.momentDrawnAt(time);
		const when = `${time.toFixed(Math.min(Math.max(Math.ceil(-Math.log10(pixel)), 0), 9))}s`;
		// Where the heap was idle up to the moment, the mark stays under the pointer and does not jump to the moment.
		return momentNamed(moments, when) === moment && timeToMark(moment, when) < moment.time
			? { moment, when }
			: choiceOf(moment);
	}

	/** @param {Moment} moment */
	describe(moment) {
		const { profile } = this;
		const index = profile.moments.indexOf(moment);
		const held = profile.heldAtMoments(this.sites)[index];
		const row = (/** @type {Child[]} */ label, /** @type {number} */ bytes) =>
			div("row", span("", label), span("", formatSize(bytes)));
		const blamedLines = [...this.series].filter(([blamed]) => held[blamed] > 0).reverse();
		const rest = this.totals[index] - sumOf(blamedLines.map(([blamed]) => held[blamed]));
		return [
			row(
				[
					html(
						"b",
						{},
						`Held at ${momentInFull(moment)}${this.hasPages ? " (partly estimated)" : profile.estimateMark}`,
					),
				],
				this.totals[index],
			),
			rest > 0 && row([span("swatch series-rest"), "other places"], rest),
			...blamedLines.map(([blamed, colour]) =>
				row([span(`swatch series-${colour}`), this.labelOf(blamed)], held[blamed]),
			),
		];
	}

	/** @param {number} blamed */
	labelOf(blamed) {
		/** @type {Changes} */
		const figures = this.hasPages ? { margin: "combined" } : { cost: "peak_bytes" };
		return lineLabel(this.profile.names, this.sites?.blamedLines[blamed] ?? 0, figures);
	}

	/** @param {HTMLElement} plot */
	followPointer(plot) {
		/** @type {PointerEvent | null} */
		let down = null;
		const choicesTo = (/** @type {PointerEvent} */ event) =>
			down && Math.abs(event.clientX - down.clientX) > DRAG_PIXELS
				? this.between(this.choiceUnder(plot, down, true), this.choiceUnder(plot, event, true))
				: [this.choiceUnder(plot, event, false)];
		plot.addEventListener("pointerdown", (event) => {
			if (event.button !== 0) return;
			down = event;
			plot.setPointerCapture(event.pointerId);
		});
		plot.addEventListener("pointermove", (event) => {
			const { moment, when } = this.choiceUnder(plot, event, Boolean(down));
			if (down) this.mark(choicesTo(event));
			this.cursor.setAttribute("style", this.left(timeToMark(moment, when)));
			tooltip.show(event, this.describe(moment));
		});
		plot.addEventListener("pointerup", (event) => down && this.choose(choicesTo(event)));
		plot.addEventListener("pointercancel", () => {
			down = null;
			this.mark(this.profile.chosenMoments);
		});
		plot.addEventListener("pointerleave", () => tooltip.hide());
	}

	/** Moves the choice by some moments, or if `isExtending` widens it on that side. @param {number} steps @param {boolean} isExtending */
	step(steps, isExtending) {
		const { moments, period } = this.profile;
		const outermost = moments[steps < 0 ? 0 : moments.length - 1];
		if (!period) return this.choose([choiceOf(Math.abs(steps) > 1 ? outermost : this.peak)], "step");
		const ends = [period.from ?? period.to, period.to];
		const [moving, fixed] = steps < 0 ? ends : ends.reverse();
		const next = moments[Math.min(Math.max(moments.indexOf(moving) + steps, 0), moments.length - 1)];
		this.choose(this.between(choiceOf(isExtending ? fixed : next), choiceOf(next)), "step");
	}

	/** Pointing at an entry highlights its area, for those who cannot tell two colours apart. @param {HTMLElement} plot */
	legend(plot) {
		const pick = (/** @type {string} */ swatch) => {
			for (const area of plot.querySelectorAll("polygon"))
				area.classList.toggle("paled", swatch !== "" && !area.classList.contains(swatch));
		};
		const key = (/** @type {string} */ swatch, /** @type {Child} */ label) =>
			fill(legendKey(swatch, label), { pointerenter: () => pick(swatch), pointerleave: () => pick("") });
		return div(
			"legend",
			[...this.series].map(([blamed, colour]) => key(`series-${colour}`, this.labelOf(blamed))),
			key("series-rest", "other places"),
			!this.hasPages &&
				key("highest", this.profile.summary.filter ? "whole heap, not filtered" : "highest between moments"),
			this.hasRss && legendKey("rss", toggle("RSS", this.showsRss, { rss: this.showsRss ? "hidden" : "shown" })),
		);
	}

	element() {
		const { highest, resident } = this.lines();
		const { period, moments } = this.profile;
		const stretched = { viewBox: `0 0 ${PLOT} ${PLOT}`, preserveAspectRatio: "none" };
		const plot = html(
			"div",
			{
				class: "plot",
				tabindex: 0,
				role: "slider",
				"aria-label": "Timeline. The arrow keys choose a moment, and with Shift an interval",
				"aria-valuemin": 0,
				"aria-valuemax": this.end,
				"aria-valuenow": period?.to.time ?? this.end,
				"aria-valuetext": this.profile.title("peak_bytes"),
				"data-focus": "timeline",
				keydown: onKeys({
					ArrowLeft: ({ shiftKey }) => this.step(-1, shiftKey),
					ArrowRight: ({ shiftKey }) => this.step(1, shiftKey),
					Home: ({ shiftKey }) => this.step(-moments.length, shiftKey),
					End: ({ shiftKey }) => this.step(moments.length, shiftKey),
				}),
			},
			this.axes(),
			svg("svg", stretched, highest, this.areas(), resident),
			this.marks(),
			div("veil", this.band),
			this.cursor,
		);
		this.mark(this.profile.chosenMoments);
		this.followPointer(plot);
		return div(`timeline ${this.size}`, plot, this.size !== "strip" && this.legend(plot));
	}
}
