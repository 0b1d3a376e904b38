// Several processes: their peaks by rank and node, and why the heaviest is heavy.

const MOST_BARS = 256;

/** @param {JobProcess} process */
function processName({ rank, pid, command }) {
	return rank >= 0 ? `rank ${rank}` : pid >= 0 ? `pid ${pid}` : command;
}

/** "rank 3 on node1" @param {JobProcess} process */
function processOnHost(process) {
	return processName(process) + (process.host && ` on ${process.host}`);
}

/** @param {number} id @returns {Changes} */
function toProcess(id) {
	return { view: "overview", process: id, ...WHOLE_RUN };
}

/** Whether some peaks include estimated pages. @param {JobData} job */
function jobHasPages({ processes }) {
	return processes.some((process) => process.new?.has_pages || process.old?.has_pages);
}

/** Whether a process that counts for the median has no known peak. @param {JobData} job @param {"old" | "new"} side */
function lacksPeaks(job, side) {
	return job[side]?.members.slice(0, job[side].counted).some((id) => job.processes[id][side]?.peak === null);
}

/** @param {JobData} job */
function peakTiles(job) {
	const { members, hosts, median, minimum, imbalance } = job.new;
	const heaviest = job.processes[members[0]];
	const nodes = hosts.filter(({ name }) => name).length;
	const caveat = lacksPeaks(job, "new") && "may be too low: some peaks are not known";
	const name = blockOf(members[0]) ? link(toProcess(members[0]), processOnHost(heaviest)) : processOnHost(heaviest);
	return [
		tile(
			job.by_rank ? "Ranks" : "Processes",
			formatCount(members.length),
			nodes > 0 && `on ${counted(nodes, "node")}`,
		),
		tile("Highest peak", ifKnown(heaviest.new?.peak, formatSize), name),
		tile("Median peak", formatSize(median), caveat),
		tile("Minimum peak", formatSize(minimum), caveat),
		imbalance > 0 && tile("Imbalance", imbalance.toFixed(2), "max / mean"),
	];
}

/** @param {JobData} job @param {JobSummary} old */
function peakChangeTiles(job, old) {
	const { processes, by_rank, new: now } = job;
	const ratio = (/** @type {number} */ value, isSigned = false) =>
		signOf(value, isSigned) + Math.abs(value).toFixed(2);
	const [oldRatio, newRatio] = [old, now].map(({ imbalance }) => (imbalance > 0 ? Number(imbalance.toFixed(2)) : -1));
	const oldPeak = processes[old.members[0]]?.old?.peak ?? -1;
	const newPeak = processes[now.members[0]].new?.peak ?? -1;
	const isLow = lacksPeaks(job, "old") || lacksPeaks(job, "new");
	return [
		changeTile(by_rank ? "Ranks" : "Processes", formatCount, old.members.length, now.members.length),
		Math.max(oldPeak, newPeak) >= 0 && changeTile("Highest peak", formatSize, oldPeak, newPeak),
		changeTile("Median peak", formatSize, old.median, now.median),
		changeTile("Minimum peak", formatSize, old.minimum, now.minimum),
		Math.max(oldRatio, newRatio) >= 0 && changeTile("Imbalance", ratio, oldRatio, newRatio),
		isLow && tile("Unknown peaks", "some", "so these figures may be too low", "more"),
	];
}

/** @param {JobData} job */
function jobTiles(job) {
	const unfinished = job.processes.filter(({ is_unfinished }) => is_unfinished);
	const names = unfinished.length > 0 && processName(unfinished[0]) + (unfinished[1] ? ", ..." : "");
	const warning = names !== false && tile("Did not exit", formatCount(unfinished.length), names, "more");
	return div("tiles", job.old ? peakChangeTiles(job, job.old) : peakTiles(job), warning);
}

/** Says which processes the figures about peaks do not count. @param {JobData} job */
function uncountedNote({ processes, by_rank, new: { members, counted: count } }) {
	const children = members.length - count;
	const others = by_rank ? processes.filter((process) => process.new).length - members.length : 0;
	const left = [
		children > 0 && `${counted(children, "forked child", "forked children")} with little but an inherited heap`,
		others > 0 && `${counted(others, "process", "processes")} besides the heaviest of each rank`,
	].filter(Boolean);
	return left.length > 0 && hint(`The highest, median and minimum peaks leave out ${left.join(", and ")}.`);
}

/** A bar for each process, or with too many, for the heaviest of each group of neighbours. @param {JobData} job */
function peaksChart(job) {
	const { processes } = job;
	const peakOf = (/** @type {number} */ id) => Math.max(processes[id].new?.peak ?? 0, processes[id].old?.peak ?? 0);
	const { hosts } = job.new;
	const ordered = [...new Set([...job.new.members, ...(job.old?.members ?? [])])].sort(
		(a, b) => processes[a].rank - processes[b].rank || a - b,
	);
	const perBar = Math.ceil(ordered.length / Math.min(MOST_BARS, innerWidth / 5));
	const shown = Array.from({ length: Math.ceil(ordered.length / perBar) }, (_, bar) =>
		ordered.slice(bar * perBar, (bar + 1) * perBar).reduce((a, b) => (peakOf(b) > peakOf(a) ? b : a)),
	);
	const top = Math.max(greatestOf(shown.map(peakOf)), 1) * 1.06;
	const labelEvery = Math.ceil(shown.length / (innerWidth / 90));
	// Colouring by node says nothing if nearly every bar of a group is on another node.
	const showsNodes = !job.old && hosts.length > 1 && (perBar === 1 || 2 * hosts.length <= shown.length);
	let shade = 0;
	const bars = shown.map((id, bar) => {
		const { host, state: word, may_have_died, rank, pid, old, new: now } = processes[id];
		const peaks = (job.old ? [old, now] : [now]).map((side) => (side ? ifKnown(side.peak, formatSize) : "none"));
		const text = `${processOnHost(processes[id])}: ${peaks.join(" to ")}, ${word}`;
		const column = (/** @type {JobFigures | undefined} */ side, className = "") =>
			html("i", { class: className, style: `height:${percent((side?.peak ?? 0) / top)}` });
		if (showsNodes && bar > 0 && processes[shown[bar - 1]].host !== host) shade = 1 - shade;
		return fill(
			blockOf(id) ? link(toProcess(id)) : html("a"),
			{
				class: `bar series-${shade}${job.old ? " paired" : ""}${may_have_died ? " unfinished" : ""}`,
				tabindex: -1,
				"aria-label": text,
				pointermove: (event) => tooltip.show(event, text),
				pointerleave: () => tooltip.hide(),
			},
			[
				job.old && column(old, "series-rest"),
				column(now),
				bar % labelEvery === 0 && Math.max(rank, pid) >= 0 && span("tick", String(job.by_rank ? rank : pid)),
			],
		);
	});
	const label = span("", job.old ? "new median" : "median");
	const median = html("div", { class: "median", style: `bottom:${percent(job.new.median / top)}` }, label);
	return card(
		"peaks",
		`${jobHasPages(job) ? "Peak heap and estimated pages" : "Peak heap"} by ${job.by_rank ? "rank" : "process"}`,
		div("bars", sizeLevels(top), bars, median),
		hint(
			"Click a bar for its details.",
			job.old && " Grey is the old run, and orange the new one.",
			showsNodes && " The colour changes with the node.",
			shown.some((id) => processes[id].may_have_died) && " Striped ones did not exit.",
			perBar > 1 && ` Each bar is the heaviest of ${formatCount(perBar)}.`,
		),
	);
}

/** @typedef {NonNullable<JobData["excess"]>} Excess */

/** @param {Excess} excess */
function excessTitle({ heavy_rank, filtered, estimated }) {
	return `Why rank ${heavy_rank} is heavy${filtered ? " (filtered)" : ""}${estimated ? " (estimated)" : ""}`;
}

/** @param {Excess} excess @returns {Column<Excess["rows"][0]>[]} */
function excessFigures({ rows, heavy_rank, median_rank }) {
	return [
		figureColumn("more", "More", formatSize, (row) => row[1], { scale: rows[0]?.[1] }),
		figureColumn("heavy", `rank ${heavy_rank}`, formatSize, (row) => row[2], { isMinor: true }),
		figureColumn("median", `rank ${median_rank}`, formatSize, (row) => row[2] - row[1], { isMinor: true }),
	];
}

/** @param {Profile} profile */
function excessMargin(profile) {
	const excess = profile.index.job?.excess;
	if (!excess) return null;
	return wholeRunMargin(profile, {
		title: `More than rank ${excess.median_rank}`,
		heading: excessTitle(excess),
		rows: excess.rows,
		lineOf: ([line]) => line,
		columns: excessFigures(excess).slice(0, 2),
	});
}

/** @param {JobData} job @param {Names} names */
function excessCard({ excess, new: { members } }, names) {
	if (!excess) return null;
	const { rows } = excess;
	const median = `rank ${excess.median_rank}`;
	/** @type {Column<Excess["rows"][0]>[]} */
	const columns = [
		lineColumn(names, (row) => row[0], { process: members[0], margin: "why", ...WHOLE_RUN }),
		...excessFigures(excess),
	];
	return card(
		"why",
		excessTitle(excess),
		hint(
			`Where it holds more at its peak than the median, ${median}.`,
			excess.more > 0 && ` Not listed: ${counted(excess.more, "smaller place")}.`,
		),
		table({ id: "why", columns, rows, keyOf: ([line]) => line, sort: "more", limit: 5, empty: "Nowhere." }),
		warnings(excess.notes.map((note) => `Of ${median}: ${note}`)),
	);
}

/** @type {Tab} */
const jobTab = {
	id: "job",
	title: "Job",
	hasData: ({ index }) => Boolean(index.job),
	controls: () => [searchField("Find a rank, pid, node or command")],
	body({ index, names, summary }) {
		const { job } = index;
		if (!job) return [];
		const scope = warnings([
			summary.at &&
				"The figures of the job are of the whole run. Only those of a process are of the chosen time.",
			summary.filter && "The totals of the job and its processes are not filtered.",
		]);
		const budgets = checksEachProcess(index) ? index.budgets : [];
		if (searchText()) return [scope, processesCard(job, budgets)];
		return [
			scope,
			runBudgetTiles(index),
			jobTiles(job),
			uncountedNote(job),
			jobHasPages(job) && hint("Where a process has many estimated pages, its peak includes theirs."),
			peaksChart(job),
			div("pair", excessCard(job, names), nodesCard(job)),
			processesCard(job, budgets),
		];
	},
};
