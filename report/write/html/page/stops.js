// The times at which the costs of every stack are known, and the words that name one, as --at takes them.

/** @type {Record<string, number>} */
const SECONDS_IN = { ms: 1e-3, s: 1, m: 60, min: 60, h: 3600 };

/** @param {ProcessData} data @returns {Stop[]} By time. There are none in a sum, a difference or one moment. */
function stopsOf({ time, facts, spaces }) {
	if (!time || !spaces?.heap || !time.points.length || facts.at || !time.end_s) return [];
	const end = greatestOf([time.end_s, time.peak_s, ...time.moments.map(([, at]) => at)]);
	const dumps = new Map(facts.dumps?.map((dump) => [dump.time_s, dump]));
	/** @type {(kind: Stop["kind"], id: string, at: number, since?: number) => Stop} */
	const stop = (kind, id, at, since = at) => {
		return { kind, id, label: `the ${kind}`, clock: formatMoment(at, end), time: at, since, moment: -1 };
	};
	const moments = time.moments.map(([since, at], moment) => {
		const dump = dumps.get(at);
		const label = dump ? `dump ${dump.number}` : formatMoment(at, end);
		return { ...stop("moment", `${at.toFixed(9)}s`, at, since), label, moment, dump };
	});
	return [
		// A forked child does not start with nothing.
		...(facts.inherited_bytes ? [] : [stop("start", "0s", 0)]),
		...moments,
		stop("peak", "peak", time.peak_s),
		stop("end", "end", end, Math.min(time.quiet_s || end, end)),
	].sort((a, b) => a.time - b.time);
}

/** How far a time is outside an interval. @param {number} time @param {number} from @param {number} to */
function distanceOutside(time, from, to) {
	return Math.max(from - time, time - to, 0);
}

/** A stop stands for all the rest before it. The peak has no calls, so no time leads to it. @param {Stop[]} stops @param {number} time */
function nearestStop(stops, time) {
	const end = stops[stops.length - 1];
	if (time >= end.time) return end;
	const distance = (/** @type {Stop} */ stop) => distanceOutside(time, stop.since, stop.time);
	return stops
		.filter(({ kind }) => kind !== "peak")
		.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best));
}

/** In seconds, or NaN if it is no time with a unit. @param {string} when */
function timeNamed(when) {
	const [, number, unit] = /^(\d+\.?\d*|\.\d+) ?(ms|s|m|min|h)$/.exec(when.toLowerCase()) ?? [];
	return Number(number) * SECONDS_IN[unit];
}

/** Where to mark a stop: at the time that was asked for, if the heap rested then. @param {Stop} stop @param {string} when */
function timeToMark(stop, when) {
	const asked = timeNamed(when);
	return asked >= stop.since && asked < stop.time ? asked : stop.time;
}

/** @param {Stop[]} stops @param {string} when "peak", "end", a time with its unit, or a dump's number or label. */
function stopNamed(stops, when) {
	if (!when || !stops.length) return undefined;
	const time = timeNamed(when);
	return (
		stops.find(({ id }) => id === when.toLowerCase()) ??
		(time >= 0 ? nearestStop(stops, time) : undefined) ??
		stops.find(({ dump }) => dump && String(dump.number) === when) ??
		stops.filter(({ dump }) => dump?.label === when).pop()
	);
}

/** "the peak (1.204 s)" @param {Stop} stop */
function stopInFull({ label, clock }) {
	return label === clock ? label : `${label} (${clock})`;
}
