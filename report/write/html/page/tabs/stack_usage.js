// The deepest stack of each thread, and the lines whose frames fill it.

/** @typedef {{key: string | number, bytes: number, label: HTMLElement, frames?: number, limit?: number, parts?: StackRow[]}} StackRow */

/** Sums the frames that are at the same line, as in a recursion. @param {[number, number][]} frames */
function framesByLine(frames) {
	/** @type {Map<number, {bytes: number, frames: number}>} */
	const byLine = new Map();
	for (const [line, size] of frames) {
		const part = byLine.get(line) ?? { bytes: 0, frames: 0 };
		byLine.set(line, { bytes: part.bytes + size, frames: part.frames + 1 });
	}
	return [...byLine].map(([line, part]) => ({ key: line, ...part }));
}

/** @param {Profile} profile @param {string} position Of the thread. */
function stackMargin(profile, position) {
	const found = profile.data.stack_usage?.[Number(position)];
	if (!found) return null;
	const rows = framesByLine(found.frames);
	return wholeRunMargin(profile, {
		title: "Stack use",
		heading: `Deepest stack of ${found.thread ?? "?"} (tid ${found.tid}): ${formatSize(found.bytes)}`,
		rows,
		lineOf: ({ key }) => key,
		columns: [figureColumn("bytes", "Stack use", formatSize, ({ bytes }) => bytes, { scale: found.bytes })],
	});
}

/**
 * @param {Names} names @param {[number, number][]} frames @param {number} bytes Of the whole stack.
 * @param {number} position Of the thread.
 * @returns {StackRow[]}
 */
function stackParts(names, frames, bytes, position) {
	const rest = bytes - sumOf(frames.map(([, size]) => size));
	const label = span("located faint", "other frames, those past stack:depth, and thread-local variables");
	const also = { margin: `stack-${position}`, ...WHOLE_RUN };
	const parts = framesByLine(frames).map((part) => ({ ...part, label: lineLabel(names, part.key, also) }));
	return rest > 0 ? [...parts, { key: "rest", bytes: rest, label }] : parts;
}

/** @type {Tab} */
const stackUsageTab = {
	id: "stack",
	title: "Stack use",
	hasData: ({ data }) => Boolean(data.stack_usage?.length),
	body({ data: { stack_usage: threads = [], sees_every_call }, names }) {
		/** @type {StackRow[]} */
		const rows = threads.map(({ thread, tid, bytes, stack_bytes, frames }, key) => ({
			key,
			bytes,
			limit: stack_bytes,
			label: nameAndLocation(span("name", thread ?? "?"), span("where", `tid ${tid}`)),
			parts: stackParts(names, frames, bytes, key),
		}));
		const scale = greatestOf(rows.map(({ bytes }) => bytes));
		/** @type {(key: "frames" | "limit", title: string, format: typeof formatSize) => Column<StackRow>} */
		const ifAny = (key, title, format) => {
			return { key, title, value: (row) => row[key] ?? 0, show: (_, figure) => figure > 0 && format(figure) };
		};
		const show = (/** @type {StackRow} */ { label }) => label;
		const stacks = table({
			id: "stack",
			rows,
			sort: "bytes",
			keyOf: ({ key }) => key,
			childrenOf: ({ parts }) => parts ?? [],
			startsOpen: ({ key }, path) => key === 0 && !path.length,
			columns: [
				nameColumn("Thread and line", ({ label }) => label.textContent, show),
				figureColumn("bytes", "Stack use", formatSize, ({ bytes }) => bytes, { scale }),
				ifAny("frames", "Frames", formatCount),
				{ ...ifAny("limit", "Stack size", formatSize), isMinor: true },
			],
		});
		const coverage = sees_every_call
			? "Seen at every call."
			: "Seen at allocations: a deeper call that allocates nothing is missed.";
		return [card("stack", "Deepest stack use", hint(coverage), stacks)];
	},
};
