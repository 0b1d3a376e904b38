// The heap over time, stacked by its heaviest places. A click chooses a moment, and a drag an interval.

const SERIES_COUNT = 7;
const PLOT = 1000; // the drawing's width and height, which are stretched to fit
const DRAG_PIXELS = 5;
const RSS_DWARFS = 8; // times the heap, which would be a flat line below it
const PEAK_PIXELS = 8; // the peak attracts the pointer from this far

/** The colour of each place that has its own: those that ever held most. @param {Profile} profile */
function seriesOf(profile) {
	const held = profile.heldAtStops();
	const most = held.length ? held[0].map((_, place) => greatestOf(held.map((places) => places[place]))) : [];
	const ranked = [...most.keys()].filter((place) => most[place] > 0).sort((a, b) => most[b] - most[a]);
	return new Map(ranked.slice(0, SERIES_COUNT).map((place, colour) => [place, colour]));
}

/** @param {Stop} stop @returns {Spot} */
function spotAt(stop) {
	return { stop, when: stop.id };
}

class Timeline {
	/** @param {Profile} profile @param {"strip" | "medium" | "tall"} size */
	constructor(profile, size) {
		const { stops, data, facts } = profile;
		this.profile = profile;
		this.size = size;
		this.series = seriesOf(profile);
		this.points = data.time?.points ?? [];
		this.end = stops[stops.length - 1].time;
		this.peak = stops.find(({ kind }) => kind === "peak") ?? stops[0];
		this.totals = profile.heldAtStops().map(sumOf);
		const mostRss = greatestOf(this.points.map(([, , , rss]) => rss));
		const fitsRss = mostRss <= RSS_DWARFS * (facts.peak_heap_bytes || Infinity);
		this.hasRss = mostRss > 0;
		this.showsRss = this.hasRss && size !== "strip" && (state.get("rss") ? state.get("rss") === "shown" : fitsRss);
		// A filter does not apply to the points.
		this.showsHighest = !facts.filter || size !== "strip";
		const highs = this.points.map(([, , high, rss]) =>
			Math.max(this.showsHighest ? high : 0, this.showsRss ? rss : 0),
		);
		this.top = Math.max(greatestOf(highs), greatestOf(this.totals), 1) * 1.06;
		this.shortly = this.end / 200;
		this.restEnds = stops.slice(1).map((_, stop) => this.endOfRest(stop));
		this.band = div("band");
		this.cursor = div("cursor");
	}

	/** Until when the heap stayed about as it was at a stop. The points are finer, and tell. @param {number} stop */
	endOfRest(stop) {
		const { time } = this.profile.stops[stop];
		const total = this.totals[stop];
		const slack = Math.abs(this.totals[stop + 1] - total) / 20;
		const moved = this.points.find(
			([at, live, high]) => at > time && (high - total > slack || total - live > slack),
		);
		return Math.max(time, moved ? moved[0] - this.shortly : time);
	}

	/** @param {[number, number][]} points Times, with bytes. */
	coordinates(points) {
		const x = (/** @type {number} */ time) => ((PLOT * Math.min(time, this.end)) / this.end).toFixed(2);
		const y = (/** @type {number} */ bytes) => (PLOT * (1 - Math.max(bytes, 0) / this.top)).toFixed(2);
		return points.map(([time, bytes]) => `${x(time)},${y(bytes)}`).join(" ");
	}

	/** Filled down to the axis, so the higher ones are drawn first. @param {string} className @param {number[]} heights */
	area(className, heights) {
		const { stops } = this.profile;
		/** @type {[number, number][]} */
		const outline = [[stops[0].time, 0]];
		stops.forEach(({ since, time }, i) => {
			if (i > 0) {
				const arrival = Math.min(Math.max(since, stops[i - 1].time), time);
				outline.push([Math.min(this.restEnds[i - 1], arrival), heights[i - 1]], [arrival, heights[i]]);
			}
			outline.push([time, heights[i]]);
		});
		return svg("polygon", { class: className, points: this.coordinates([...outline, [this.end, 0]]) });
	}

	areas() {
		const held = this.profile.heldAtStops();
		let heights = held.map(() => 0);
		const stacked = [...this.series].map(([place, colour]) => {
			heights = heights.map((height, stop) => height + Math.max(held[stop][place], 0));
			return this.area(`series-${colour}`, heights);
		});
		return [this.area("series-rest", this.totals), ...stacked.reverse()];
	}

	/** Points are made when the heap moves, so it rests from one until shortly before the next. */
	lines() {
		/** @type {[number, number][][]} */
		const [highest, resident] = [[[0, 0]], []];
		let [before, heap, lastRss] = [0, this.profile.facts.inherited_bytes ?? 0, 0];
		for (const [time, live, high, rss] of this.points) {
			const start = Math.max(before, time - this.shortly);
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
		const { stops, facts } = this.profile;
		const dumps = facts.dumps ?? [];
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
			...stops.map(({ time }) => html("div", { class: "notch", style: this.left(time) })),
			...dumpMarks,
			html("div", { class: "mark peak", style: this.left(peak) }, span(side(peak), "peak")),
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

	/** @param {Spot[]} spots None, a moment, or the ends of an interval. */
	mark(spots) {
		const [from, to = from] = spots.map(({ stop, when }) => timeToMark(stop, when));
		this.band.hidden = !spots.length;
		if (!spots.length) return;
		this.band.classList.toggle("interval", spots.length > 1);
		this.band.setAttribute("style", `${this.left(from)};width:${percent((to - from) / this.end)}`);
	}

	/** In the order of time, and only one if both are the same stop. @param {Spot} a @param {Spot} b */
	between(a, b) {
		const { stops } = this.profile;
		return a.stop === b.stop ? [b] : stops.indexOf(a.stop) < stops.indexOf(b.stop) ? [a, b] : [b, a];
	}

	/** @param {Spot[]} spots @param {"step"} [kind] */
	choose([first, second], kind) {
		state.set({ ...WHOLE_RUN, ...(second ? { from: first.when, to: second.when } : { at: first.when }) }, kind);
	}

	/** The stop whose figures the picture shows at a time, or the nearest. @param {number} time */
	stopDrawnAt(time) {
		const { stops } = this.profile;
		const nearest = nearestStop(stops, time);
		const distances = stops.map((stop, i) => {
			const restEnd = Math.min(this.restEnds[i] ?? this.end, stops[i + 1]?.since ?? this.end);
			return distanceOutside(time, stop.since, Math.max(restEnd, stop.time));
		});
		const least = Math.min(...distances);
		// Where there is a choice, it is the one that --at makes.
		return distances[stops.indexOf(nearest)] === least ? nearest : stops[distances.indexOf(least)];
	}

	/** @param {HTMLElement} plot @param {PointerEvent} event @param {boolean} isDrag @returns {Spot} */
	spotUnder(plot, event, isDrag) {
		const { stops } = this.profile;
		const { left, width } = plot.getBoundingClientRect();
		const pixel = this.end / width; // in seconds
		const time = Math.min(Math.max((event.clientX - left) * pixel, 0), this.end);
		// A drag out of the picture reaches the start or the end, however near the peak is to them.
		if (isDrag && (time === 0 || time === this.end)) return spotAt(stops[time ? stops.length - 1 : 0]);
		if (Math.abs(this.peak.time - time) < PEAK_PIXELS * pixel) return spotAt(this.peak);
		const stop = this.stopDrawnAt(time);
		const when = `${time.toFixed(Math.min(Math.max(Math.ceil(-Math.log10(pixel)), 0), 9))}s`;
		// Within a rest, the mark stays under the pointer.
		return stopNamed(stops, when) === stop && timeToMark(stop, when) < stop.time ? { stop, when } : spotAt(stop);
	}

	/** @param {Stop} stop */
	describe(stop) {
		const { profile } = this;
		const index = profile.stops.indexOf(stop);
		const held = profile.heldAtStops()[index];
		const row = (/** @type {Child[]} */ label, /** @type {number} */ bytes) =>
			div("row", span("", label), span("", formatSize(bytes)));
		const places = [...this.series].filter(([place]) => held[place] > 0).reverse();
		const rest = this.totals[index] - sumOf(places.map(([place]) => held[place]));
		return [
			row([html("b", {}, `Held at ${stopInFull(stop)}${profile.estimateMark}`)], this.totals[index]),
			rest > 0 && row([span("swatch series-rest"), "other places"], rest),
			...places.map(([place, colour]) =>
				row([span(`swatch series-${colour}`), this.labelOf(place)], held[place]),
			),
		];
	}

	/** @param {number} place */
	labelOf(place) {
		return lineLabel(this.profile.names, this.profile.heap?.places[place] ?? 0, { cost: "peak_bytes" });
	}

	/** @param {HTMLElement} plot */
	followPointer(plot) {
		/** @type {PointerEvent | null} */
		let down = null;
		const spotsTo = (/** @type {PointerEvent} */ event) =>
			down && Math.abs(event.clientX - down.clientX) > DRAG_PIXELS
				? this.between(this.spotUnder(plot, down, true), this.spotUnder(plot, event, true))
				: [this.spotUnder(plot, event, false)];
		plot.addEventListener("pointerdown", (event) => {
			if (event.button !== 0) return;
			down = event;
			plot.setPointerCapture(event.pointerId);
		});
		plot.addEventListener("pointermove", (event) => {
			const { stop, when } = this.spotUnder(plot, event, Boolean(down));
			if (down) this.mark(spotsTo(event));
			this.cursor.setAttribute("style", this.left(timeToMark(stop, when)));
			tooltip.show(event, this.describe(stop));
		});
		plot.addEventListener("pointerup", (event) => down && this.choose(spotsTo(event)));
		plot.addEventListener("pointercancel", () => {
			down = null;
			this.mark(this.profile.spots);
		});
		plot.addEventListener("pointerleave", () => tooltip.hide());
	}

	/** With Shift, the interval grows on that side. @param {number} steps @param {boolean} isExtending */
	step(steps, isExtending) {
		const { stops, period } = this.profile;
		const outermost = stops[steps < 0 ? 0 : stops.length - 1];
		if (!period) return this.choose([spotAt(Math.abs(steps) > 1 ? outermost : this.peak)], "step");
		const ends = [period.from ?? period.to, period.to];
		const [moving, fixed] = steps < 0 ? ends : ends.reverse();
		const next = stops[Math.min(Math.max(stops.indexOf(moving) + steps, 0), stops.length - 1)];
		this.choose(this.between(spotAt(isExtending ? fixed : next), spotAt(next)), "step");
	}

	/** Pointing at a key picks out its area, for those who cannot tell two colours apart. @param {HTMLElement} plot */
	legend(plot) {
		const pick = (/** @type {string} */ swatch) => {
			for (const area of plot.querySelectorAll("polygon"))
				area.classList.toggle("paled", swatch !== "" && !area.classList.contains(swatch));
		};
		const key = (/** @type {string} */ swatch, /** @type {Child} */ label) =>
			fill(legendKey(swatch, label), { pointerenter: () => pick(swatch), pointerleave: () => pick("") });
		return div(
			"legend",
			[...this.series].map(([place, colour]) => key(`series-${colour}`, this.labelOf(place))),
			key("series-rest", "other places"),
			key("highest", this.profile.facts.filter ? "whole heap, not filtered" : "highest between moments"),
			this.hasRss && legendKey("rss", toggle("RSS", this.showsRss, { rss: this.showsRss ? "hidden" : "shown" })),
		);
	}

	element() {
		const { highest, resident } = this.lines();
		const { period, stops } = this.profile;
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
					Home: ({ shiftKey }) => this.step(-stops.length, shiftKey),
					End: ({ shiftKey }) => this.step(stops.length, shiftKey),
				}),
			},
			this.axes(),
			svg("svg", stretched, highest, this.areas(), resident),
			this.marks(),
			div("veil", this.band),
			this.cursor,
		);
		this.mark(this.profile.spots);
		this.followPointer(plot);
		return div(`timeline ${this.size}`, plot, this.size !== "strip" && this.legend(plot));
	}
}
