// Moments: the times at which the costs of every stack are known, and the words of --at that name them.

/**
 * @typedef {object} Moment
 * @property {"start" | "saved" | "peak" | "end"} kind A saved moment is one of the profile's history.
 * @property {string} id Its name for --at and in links.
 * @property {string} label Its name for people: "dump 2", "the peak" or its time.
 * @property {string} clock Its time, for people.
 * @property {number} time
 * @property {number} since The heap changed little from `since` to `time`.
 * @property {number} savedIndex Its index in the history, or -1.
 * @property {{number: number, label: string | null}} [dump]
 * @typedef {{moment: Moment, when: string}} MomentChoice A moment, and the word of --at that chose it.
 * @typedef {{from?: Moment, to: Moment} | null} Period Null is the whole run.
 */

/** @type {Record<string, number>} */
const SECONDS_IN = { ms: 1e-3, s: 1, m: 60, min: 60, h: 3600 };

/** @param {ProcessData} data @returns {Moment[]} By time. Empty for a sum, a difference, or a page made with --at. */
function momentsOf({ time, summary, spaces }) {
	if (!time || !spaces?.heap || !time.points.length || summary.at || !time.end_s) return [];
	const end = greatestOf([time.end_s, time.peak_s, ...time.moments.map(([, at]) => at)]);
	const dumps = new Map(summary.dumps?.map((dump) => [dump.time_s, dump]));
	/** @type {(kind: Moment["kind"], id: string, at: number, since?: number) => Moment} */
	const moment = (kind, id, at, since = at) => {
		return { kind, id, label: `the ${kind}`, clock: formatMoment(at, end), time: at, since, savedIndex: -1 };
	};
	const saved = time.moments.map(([since, at], savedIndex) => {
		const dump = dumps.get(at);
		const label = dump ? `dump ${dump.number}` : formatMoment(at, end);
		return { ...moment("saved", `${at.toFixed(9)}s`, at, since), label, savedIndex, dump };
	});
	return [
		// A forked child starts with an inherited heap, so it has no empty first moment.
		...(summary.inherited_bytes ? [] : [moment("start", "0s", 0)]),
		...saved,
		moment("peak", "peak", time.peak_s),
		moment("end", "end", end, Math.min(time.quiet_s || end, end)),
	].sort((a, b) => a.time - b.time);
}

/** How far a time is outside an interval. @param {number} time @param {number} from @param {number} to */
function distanceOutside(time, from, to) {
	return Math.max(from - time, time - to, 0);
}

/** A moment covers the idle time before it. The peak is skipped, as it has no counters. @param {Moment[]} moments @param {number} time */
function nearestMoment(moments, time) {
	const end = moments[moments.length - 1];
	if (time >= end.time) return end;
	const distance = (/** @type {Moment} */ moment) => distanceOutside(time, moment.since, moment.time);
	return moments
		.filter(({ kind }) => kind !== "peak")
		.reduce((best, moment) => (distance(moment) < distance(best) ? moment : best));
}

/** In seconds, or NaN if it is no time with a unit. @param {string} when */
function timeNamed(when) {
	const [, number, unit] = /^(\d+\.?\d*|\.\d+) ?(ms|s|m|min|h)$/.exec(when.toLowerCase()) ?? [];
	return Number(number) * SECONDS_IN[unit];
}

/** Where to mark a moment: at the time asked for, if that is in the idle time before it. @param {Moment} moment @param {string} when */
function timeToMark(moment, when) {
	const asked = timeNamed(when);
	return asked >= moment.since && asked < moment.time ? asked : moment.time;
}

/** @param {Moment[]} moments @param {string} when "peak", "end", a time with its unit, or a dump's number or label. */
function momentNamed(moments, when) {
	if (!when || !moments.length) return undefined;
	const time = timeNamed(when);
	return (
		moments.find(({ id }) => id === when.toLowerCase()) ??
		(time >= 0 ? nearestMoment(moments, time) : undefined) ??
		moments.find(({ dump }) => dump && String(dump.number) === when) ??
		moments.filter(({ dump }) => dump?.label === when).pop()
	);
}

/** "the peak (1.204 s)" @param {Moment} moment */
function momentInFull({ label, clock }) {
	return label === clock ? label : `${label} (${clock})`;
}
