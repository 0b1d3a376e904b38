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

/** @param {JobData} job */
function jobTiles(job) {
	const heaviest = job.processes[job.members[0]];
	const hosts = job.hosts.filter(({ name }) => name).length;
	const unfinished = job.processes.filter(({ state }) =>
		["killed", "unknown", "running", "never seen"].includes(state),
	);
	const isLow = job.members.slice(0, job.counted).some((id) => job.processes[id].peak === null);
	const doubt = isLow ? "may be too low: some peaks are not known" : "";
	const name = processOnHost(heaviest);
	return div(
		"tiles",
		tile(
			job.by_rank ? "Ranks" : "Processes",
			formatCount(job.members.length),
			hosts > 0 && `on ${counted(hosts, "node")}`,
		),
		tile(
			"Highest peak",
			heaviest.peak === null ? "unknown" : formatSize(heaviest.peak),
			blockOf(job.members[0]) ? link(toProcess(job.members[0]), name) : name,
		),
		tile("Median peak", formatSize(job.median), doubt),
		tile("Minimum peak", formatSize(job.minimum), doubt),
		job.imbalance > 0 && tile("Imbalance", job.imbalance.toFixed(2), "max / mean"),
		unfinished.length > 0 &&
			tile(
				"Did not exit",
				formatCount(unfinished.length),
				processName(unfinished[0]) + (unfinished[1] ? ", ..." : ""),
				"more",
			),
	);
}

/** Where there are too many, a bar stands for the heaviest of its neighbours. @param {JobData} job */
function peaksChart(job) {
	const { processes } = job;
	const peakOf = (/** @type {number} */ id) => processes[id].peak ?? 0;
	const ordered = [...job.members].sort((a, b) => processes[a].rank - processes[b].rank || a - b);
	const perBar = Math.ceil(ordered.length / Math.min(MOST_BARS, innerWidth / 5));
	const shown = Array.from({ length: Math.ceil(ordered.length / perBar) }, (_, bar) =>
		ordered.slice(bar * perBar, (bar + 1) * perBar).reduce((a, b) => (peakOf(b) > peakOf(a) ? b : a)),
	);
	const top = Math.max(greatestOf(shown.map(peakOf)), 1) * 1.06;
	const labelEvery = Math.ceil(shown.length / (innerWidth / 90));
	// Where a bar spans nodes, each would have another colour than the last.
	const showsNodes = job.hosts.length > 1 && (perBar === 1 || 2 * job.hosts.length <= shown.length);
	let shade = 0;
	const bars = shown.map((id, bar) => {
		const { host, state: fate, rank, pid, peak } = processes[id];
		const text = `${processOnHost(processes[id])}: ${peak === null ? "unknown" : formatSize(peak)}, ${fate}`;
		if (showsNodes && bar > 0 && processes[shown[bar - 1]].host !== host) shade = 1 - shade;
		return html(
			"a",
			{
				class: `bar series-${shade}${fate === "killed" || fate === "unknown" ? " unfinished" : ""}`,
				href: blockOf(id) && state.fragmentWith(toProcess(id)),
				tabindex: -1,
				"aria-label": text,
				pointermove: (event) => tooltip.show(event, text),
				pointerleave: () => tooltip.hide(),
			},
			html("i", { style: `height:${percent(peakOf(id) / top)}` }),
			bar % labelEvery === 0 && Math.max(rank, pid) >= 0 && span("tick", String(job.by_rank ? rank : pid)),
		);
	});
	const median = html("div", { class: "median", style: `bottom:${percent(job.median / top)}` }, span("", "median"));
	return card(
		"peaks",
		`Peak heap by ${job.by_rank ? "rank" : "process"}`,
		div("bars", sizeLevels(top), bars, median),
		hint(
			"Click a bar for its details.",
			showsNodes && " The colour changes with the node.",
			bars.some((bar) => bar.classList.contains("unfinished")) && " Striped ones did not exit.",
			perBar > 1 && ` Each bar is the heaviest of ${formatCount(perBar)}.`,
		),
	);
}

/** @param {JobData} job @param {Names} names */
function whyCard({ why, members }, names) {
	if (!why) return null;
	const [heavy, median] = [`rank ${why.heavy_rank}`, `rank ${why.median_rank}`];
	/** @type {Column<[number, number, number]>[]} */
	const columns = [
		lineColumn(names, (row) => row[0], { process: members[0], cost: "peak_bytes", ...WHOLE_RUN }),
		figureColumn("more", "More", formatSize, (row) => row[1], { scale: why.rows[0]?.[1] }),
		figureColumn("heavy", heavy, formatSize, (row) => row[2], { isMinor: true }),
		figureColumn("median", median, formatSize, (row) => row[2] - row[1], { isMinor: true }),
	];
	return card(
		"why",
		`Why ${heavy} is heavy${why.filtered ? " (filtered)" : ""}${why.estimated ? " (estimated)" : ""}`,
		hint(
			`Where it holds more at its peak than the median, ${median}.`,
			why.more > 0 && ` Not listed: ${counted(why.more, "smaller place")}.`,
		),
		table({
			id: "why",
			columns,
			rows: why.rows,
			keyOf: (row) => row[0],
			sort: "more",
			limit: 5,
			empty: "Nowhere.",
		}),
		warnings(why.notes.map((note) => `Of ${median}: ${note}`)),
	);
}

/** @param {JobData} job */
function nodesCard(job) {
	const hosts = job.hosts.filter(({ name }) => name);
	if (!hosts.length) return null;
	/** @type {Map<string, number>} */
	const peaks = new Map();
	for (const { host, peak } of job.processes)
		if (peak !== null) peaks.set(host, Math.max(peak, peaks.get(host) ?? 0));
	const scale = greatestOf(hosts.map(({ vmhwm }) => vmhwm ?? 0));
	return card(
		"nodes",
		"Nodes",
		hint(
			"To compare with Slurm's --mem: the sum of VmHWM is an upper bound.",
			hosts.some(({ is_bound }) => !is_bound) &&
				" One with ≥ has parts that are unknown or old, and is no bound.",
		),
		table({
			id: "nodes",
			rows: hosts,
			limit: 8,
			sort: "vmhwm",
			keyOf: ({ name }) => name,
			isSelected: ({ name }) => name === state.get("node"),
			onSelect: ({ name }) => state.set({ node: name === state.get("node") ? null : name }),
			columns: [
				{ key: "name", title: "Node", isText: true, isMain: true, value: ({ name }) => name },
				figureColumn("processes", "Processes", formatCount, (host) => host.processes, { isMinor: true }),
				figureColumn("peak", "Highest peak", formatSize, ({ name }) => peaks.get(name) ?? null, {
					isMinor: true,
				}),
				{
					key: "vmhwm",
					title: "Sum of VmHWM",
					value: ({ vmhwm }) => vmhwm,
					show: ({ is_bound }, bytes) => meter(`${is_bound ? "" : "≥ "}${formatSize(bytes)}`, bytes, scale),
				},
			],
		}),
	);
}

/** @param {JobData} job @returns {Column<number>[]} A row is the index of a process. */
function processColumns({ processes, by_rank, compares }) {
	const numberColumn = (/** @type {"rank" | "pid"} */ key, /** @type {string} */ title) => ({
		key,
		title,
		isText: true,
		isMinor: by_rank && key === "pid",
		value: (/** @type {number} */ id) => processes[id][key],
		show: (/** @type {number} */ id) => (processes[id][key] < 0 ? "-" : String(processes[id][key])),
	});
	// A side that lacks the process counts as 0, but an unknown peak does not.
	const change = (/** @type {number} */ id) => {
		const { peak, old_peak = 0, state: fate } = processes[id];
		return old_peak === null || (peak === null && fate !== "absent") ? null : (peak ?? 0) - old_peak;
	};
	const scale = greatestOf(processes.map(({ peak }) => peak ?? 0));
	return [
		...(by_rank ? [numberColumn("rank", "Rank")] : []),
		numberColumn("pid", "Pid"),
		{ key: "host", title: "Node", isText: true, isMinor: true, value: (id) => processes[id].host },
		{
			key: "command",
			title: "Command",
			isText: true,
			isMain: true,
			value: (id) => processes[id].command + (processes[id].forked ? " (forked)" : ""),
			show: (id, text) =>
				fill(blockOf(id) ? link(toProcess(id), text) : span("faint", text), { title: text, tabindex: -1 }, []),
		},
		{
			key: "state",
			title: "State",
			isText: true,
			value: (id) => processes[id].state,
			show: (_, fate) => span(`state ${fate}`, fate),
		},
		figureColumn("peak", "Peak heap", formatSize, (id) => processes[id].peak, { scale }),
		...(compares ? [figureColumn("change", "Change", formatSize, change, { isSigned: true })] : []),
		figureColumn("live", "Live at end", formatSize, (id) => processes[id].live, { isMinor: true }),
		figureColumn("allocs", "Calls", formatCount, (id) => processes[id].allocs, { isMinor: true }),
		{
			key: "vmhwm",
			title: "VmHWM",
			isMinor: true,
			value: (id) => processes[id].vmhwm,
			show: (id, bytes) => `${processes[id].rss_is_old ? "≥ " : ""}${formatSize(bytes)}`,
		},
	];
}

/** @param {JobData} job */
function processesCard(job) {
	const node = state.get("node");
	const ids = [...job.processes.keys()];
	const detailed = document.querySelectorAll("script[id^=data-]:not(#data-index, #data--1)").length;
	const rows = ids.filter((id) => {
		const { host, command, pid, state: fate } = job.processes[id];
		return (
			(!node || host === node) &&
			isFound(processName(job.processes[id]), pid >= 0 ? `pid ${pid}` : "", host, command, fate)
		);
	});
	return card(
		"processes",
		node ? `Processes on ${node}` : "Processes",
		node && hint(link({ node: null }, "Show those of all nodes")),
		warnings([
			detailed < ids.length &&
				`For room, only ${formatCount(detailed)} of ${formatCount(ids.length)} processes have their details in this page. ` +
					"The others are grey: make a page of one with --rank or --pid, or of more with --top or --all.",
		]),
		table({
			id: "processes",
			rows,
			columns: processColumns(job),
			sort: job.compares ? "change" : "peak",
			keyOf: (id) => id,
			empty: "No process matches.",
			onSelect: (id) => blockOf(id) && state.set(toProcess(id)),
		}),
	);
}

/** @type {View} */
const jobView = {
	id: "job",
	title: "Job",
	hasData: ({ index }) => Boolean(index.job),
	controls: () => [searchField("Find a rank, node or command")],
	body({ index: { job }, names, facts }) {
		if (!job) return [];
		const scope = warnings([
			facts.at && "The figures of the job are of the whole run. Only those of a process are of the chosen time.",
			facts.filter && "The totals of the job and its processes are not filtered.",
		]);
		if (state.get("find")) return [scope, processesCard(job)];
		const children = job.members.length - job.counted;
		return [
			scope,
			jobTiles(job),
			job.compares && hint("These are the figures of the new run."),
			children > 0 &&
				hint(
					`Left out of these: ${counted(children, "forked child", "forked children")} with little but an inherited heap.`,
				),
			peaksChart(job),
			div("pair", whyCard(job, names), nodesCard(job)),
			processesCard(job),
		];
	},
};
