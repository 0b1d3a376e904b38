// The job's tables of nodes and of processes. In a difference, each figure is old, new and change.

/**
 * Columns for a figure of both runs: the change, with the old and the new figure below it. A main figure has
 * columns for those too, where there is room.
 * @template Row
 * @param {string} key @param {string} title @param {typeof formatSize} format
 * @param {(row: Row, side: "old" | "new") => number | null | undefined} figureOf
 *   Null is unknown. Undefined is a run that lacks the row, and counts as 0.
 * @param {{isMain?: boolean, isMinor?: boolean, markOf?: (row: Row, side: "old" | "new") => string}} options
 *   A mark comes before a figure that is only a lower bound, and then the change is unknown.
 * @returns {Column<Row>[]}
 */
function comparingColumns(key, title, format, figureOf, { isMain, isMinor, markOf = () => "" }) {
	const text = (/** @type {Row} */ row, /** @type {"old" | "new"} */ side) => {
		const figure = figureOf(row, side);
		return figure === undefined ? "none" : figure === null ? "?" : markOf(row, side) + format(figure);
	};
	const change = (/** @type {Row} */ row) => {
		const [old = 0, now = 0] = [figureOf(row, "old"), figureOf(row, "new")];
		return old === null || now === null || markOf(row, "old") || markOf(row, "new") ? "?" : now - old;
	};
	const show = (/** @type {Row} */ row, /** @type {number | string} */ figure) => [
		typeof figure === "number" ? span(toneOf(figure) || "faint", format(figure, true)) : span("faint", figure),
		div(
			`sides faint${isMain ? " if-narrow" : ""}`,
			span("", text(row, "old")),
			" ",
			span("", `to ${text(row, "new")}`),
		),
	];
	/** @type {(side: "old" | "new", word: string) => Column<Row>} */
	const sideColumn = (side, word) => ({
		key: `${side}_${key}`,
		title: `${word} ${title.toLowerCase()}`,
		isMinor: true,
		value: (row) => figureOf(row, side) ?? "?",
		show: (row) => text(row, side),
	});
	if (!isMain) return [{ key, title, value: change, show, isMinor }];
	return [
		sideColumn("old", "Old"),
		sideColumn("new", "New"),
		{ key: "change", title: "Change", value: change, show },
	];
}

/**
 * By name, with the highest peak among the members that the job's own highest peak is of.
 * @param {JobData} job @param {"old" | "new"} side
 */
function nodesOf(job, side) {
	const { hosts = [], members = [], counted = 0 } = job[side] ?? {};
	/** @type {Map<string, JobSummary["hosts"][0] & {peak: number | null}>} */
	const nodes = new Map(hosts.map((host) => [host.name, { ...host, peak: null }]));
	for (const id of members.slice(0, counted)) {
		const { host = "", peak = null } = job.processes[id][side] ?? {};
		const node = nodes.get(host);
		if (node && peak !== null) node.peak = Math.max(peak, node.peak ?? 0);
	}
	nodes.delete("");
	return nodes;
}

/** @param {JobData} job */
function nodesCard(job) {
	const nodes = { old: nodesOf(job, "old"), new: nodesOf(job, "new") };
	const all = [...nodes.new.values(), ...nodes.old.values()];
	if (!all.length) return null;
	const scale = greatestOf(all.map(({ vmhwm }) => vmhwm ?? 0));
	/** @type {(name: string, side: "old" | "new") => string} */
	const markOf = (name, side) => (nodes[side].get(name)?.is_bound === false ? "≥ " : "");
	/** @type {(key: "processes" | "peak" | "vmhwm") => (name: string, side?: "old" | "new") => number | null | undefined} */
	const figure = (key) => (name, side) => nodes[side ?? "new"].get(name)?.[key];
	/** @type {Column<string>[]} */
	const figures = job.old
		? [
				...comparingColumns("processes", "Processes", formatCount, figure("processes"), { isMinor: true }),
				...comparingColumns("peak", "Highest peak", formatSize, figure("peak"), { isMinor: true }),
				...comparingColumns("vmhwm", "Sum of VmHWM", formatSize, figure("vmhwm"), { markOf }),
			]
		: [
				figureColumn("processes", "Processes", formatCount, (name) => figure("processes")(name) ?? null, {
					isMinor: true,
				}),
				figureColumn("peak", "Highest peak", formatSize, (name) => figure("peak")(name) ?? null, {
					isMinor: true,
				}),
				{
					key: "vmhwm",
					title: "Sum of VmHWM",
					value: (name) => figure("vmhwm")(name) ?? null,
					show: (name, bytes) => meter(markOf(name, "new") + formatSize(bytes), bytes, scale),
				},
			];
	return card(
		"nodes",
		"Nodes",
		hint(
			"To compare with Slurm's --mem: the sum of VmHWM is an upper bound.",
			all.some(({ is_bound }) => !is_bound) && " One with ≥ has parts that are unknown or old, and is no bound.",
		),
		table({
			id: "nodes",
			rows: [...new Set(all.map(({ name }) => name))],
			limit: 8,
			sort: "vmhwm",
			keyOf: (name) => name,
			isSelected: (name) => name === state.get("node"),
			onSelect: (name) => state.set({ node: name === state.get("node") ? null : name }),
			columns: [{ key: "name", title: "Node", isText: true, isMain: true, value: (name) => name }, ...figures],
		}),
	);
}

/** @param {JobData} job @returns {Column<number>[]} A row is the index of a process. */
function processFigures({ processes, old }) {
	/** @type {(id: number, side: "old" | "new") => string} */
	const markOf = (id, side) => (processes[id][side]?.rss_is_old ? "≥ " : "");
	if (old) {
		/** @type {(key: JobFigure) => (id: number, side: "old" | "new") => number | null | undefined} */
		const figure = (key) => (id, side) => processes[id][side]?.[key];
		return [
			...comparingColumns("peak", "Peak", formatSize, figure("peak"), { isMain: true }),
			...comparingColumns("live", "Live at end", formatSize, figure("live"), { isMinor: true }),
			...comparingColumns("allocs", "Calls", formatCount, figure("allocs"), { isMinor: true }),
			...comparingColumns("vmhwm", "VmHWM", formatSize, figure("vmhwm"), { isMinor: true, markOf }),
		];
	}
	const figure = (/** @type {JobFigure} */ key) => (/** @type {number} */ id) => processes[id].new?.[key] ?? null;
	const scale = greatestOf(processes.map((process) => process.new?.peak ?? 0));
	return [
		figureColumn("peak", "Peak heap", formatSize, figure("peak"), { scale }),
		figureColumn("live", "Live at end", formatSize, figure("live"), { isMinor: true }),
		figureColumn("allocs", "Calls", formatCount, figure("allocs"), { isMinor: true }),
		{
			key: "vmhwm",
			title: "VmHWM",
			isMinor: true,
			value: figure("vmhwm"),
			show: (id, bytes) => markOf(id, "new") + formatSize(bytes),
		},
	];
}

/** @param {JobData} job @param {BudgetData[]} budgets @returns {Column<number>[]} */
function processColumns(job, budgets) {
	const { processes, by_rank } = job;
	const numberColumn = (/** @type {"rank" | "pid"} */ key, /** @type {string} */ title) => ({
		key,
		title,
		isText: true,
		isMinor: by_rank && key === "pid",
		value: (/** @type {number} */ id) => processes[id][key],
		show: (/** @type {number} */ id) => (processes[id][key] < 0 ? "-" : String(processes[id][key])),
	});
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
			show: (id, fate) => [
				span(`state ${fate}`, fate),
				...budgets.map(
					({ option, uses: { [id]: use } }) =>
						use && use[0] > use[1] && div("sides more", `over --${option}`),
				),
			],
		},
		...processFigures(job),
	];
}

/** A bare number is a rank, or else a pid. Only if it is neither is it looked for in the texts. @param {JobData} job */
function foundProcesses({ processes }) {
	const ids = [...processes.keys()];
	const number = /^\d+$/.test(searchText()) ? Number(searchText()) : NaN;
	for (const key of /** @type {const} */ (["rank", "pid"])) {
		const numbered = ids.filter((id) => processes[id][key] === number);
		if (numbered.length) return numbered;
	}
	const isFound = searchTest();
	return ids.filter((id) => {
		const { host, command, pid, state: fate } = processes[id];
		return isFound(processOnHost(processes[id]), pid >= 0 ? `pid ${pid}` : "", host, command, fate);
	});
}

/** @param {JobData} job @param {BudgetData[]} budgets Those that each process must keep. */
function processesCard(job, budgets) {
	const node = state.get("node");
	const { processes } = job;
	const detailed = document.querySelectorAll("script[id^=data-]:not(#data-index, #data--1)").length;
	return card(
		"processes",
		node ? `Processes on ${node}` : "Processes",
		node && hint(link({ node: null }, "Show those of all nodes")),
		warnings([
			detailed < processes.length &&
				`For room, only ${formatCount(detailed)} of ${formatCount(processes.length)} processes have their details in this page. ` +
					"The others are grey: make a page of one with --rank or --pid, or of more with --top or --all.",
		]),
		table({
			id: "processes",
			rows: foundProcesses(job).filter(
				(id) => !node || [processes[id].host, processes[id].old?.host].includes(node),
			),
			columns: processColumns(job, budgets),
			sort: job.old ? "change" : "peak",
			keyOf: (id) => id,
			empty: "No process matches.",
			onSelect: (id) => blockOf(id) && state.set(toProcess(id)),
		}),
	);
}
