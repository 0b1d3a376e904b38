// The job's tables of nodes and of processes. In a difference, each figure is old, new and change.

/**
 * The columns for one figure. A single run has one. A difference has the change, with the old and the new figure
 * below it, and for a main figure also columns for those, where there is room.
 * @template Row
 * @param {JobData} job @param {string} key @param {string} title @param {typeof formatSize} format
 * @param {(row: Row, side: "old" | "new") => number | null | undefined} figureOf
 *   Null is unknown. Undefined is a run that lacks the row, and counts as 0.
 * @param {{isMain?: boolean, isMinor?: boolean, scale?: number, markOf?: (row: Row, side: "old" | "new") => string}} options
 *   A scale gives a single run bars. A mark comes before a lower bound, whose change is unknown.
 * @returns {Column<Row>[]}
 */
function jobColumns(job, key, title, format, figureOf, { isMain, isMinor, scale, markOf }) {
	const text = (/** @type {Row} */ row, /** @type {"old" | "new"} */ side) => {
		const figure = figureOf(row, side);
		return figure === undefined ? "none" : figure === null ? "?" : (markOf?.(row, side) ?? "") + format(figure);
	};
	if (!job.old) {
		const column = figureColumn(key, title, format, (/** @type {Row} */ row) => figureOf(row, "new") ?? null, {
			scale,
			isMinor,
		});
		/** @type {Column<Row>["show"]} */
		const show = (row, figure) => (scale === undefined ? text(row, "new") : meter(text(row, "new"), figure, scale));
		return [markOf ? { ...column, show } : column];
	}
	const change = (/** @type {Row} */ row) => {
		const [old = 0, now = 0] = [figureOf(row, "old"), figureOf(row, "new")];
		return old === null || now === null || markOf?.(row, "old") || markOf?.(row, "new") ? "?" : now - old;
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
 * The nodes by name. Each has the highest peak among its processes that count for the job's statistics.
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
	/** @type {(key: "processes" | "peak" | "vmhwm") => (name: string, side: "old" | "new") => number | null | undefined} */
	const figure = (key) => (name, side) => nodes[side].get(name)?.[key];
	const columns = [
		nameColumn("Node", (/** @type {string} */ name) => name),
		...jobColumns(job, "processes", "Processes", formatCount, figure("processes"), { isMinor: true }),
		...jobColumns(job, "peak", "Highest peak", formatSize, figure("peak"), { isMinor: true }),
		...jobColumns(job, "vmhwm", "Sum of VmHWM", formatSize, figure("vmhwm"), { scale, markOf }),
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
			columns,
		}),
	);
}

/** @param {JobData} job @param {BudgetData[]} budgets @returns {Column<number>[]} A row is the index of a process. */
function processColumns(job, budgets) {
	const { processes, by_rank } = job;
	const scale = greatestOf(processes.map((process) => process.new?.peak ?? 0));
	/** @type {(key: JobFigure) => (id: number, side: "old" | "new") => number | null | undefined} */
	const figure = (key) => (id, side) => processes[id][side]?.[key];
	/** @type {(id: number, side: "old" | "new") => string} */
	const markOf = (id, side) => (processes[id][side]?.rss_is_old ? "≥ " : "");
	/** @type {Column<number>["show"]} */
	const showNumber = (_, number) => (number < 0 ? "-" : String(number));
	const commandAt = (/** @type {number} */ id) => processes[id].command + (processes[id].forked ? " (forked)" : "");
	/** @type {Column<number>["show"]} */
	const showCommand = (id, text) =>
		fill(blockOf(id) ? link(toProcess(id), text) : span("faint", text), { title: text, tabindex: -1 });
	/** @type {Column<number>["show"]} */
	const showState = (id, word) => {
		const broken = budgets.filter(({ uses }) => overrunOf(uses[id]) > 0);
		return [span(`state ${word}`, word), ...broken.map(({ option }) => div("sides more", `over --${option}`))];
	};
	const rank = textColumn("rank", "Rank", (/** @type {number} */ id) => processes[id].rank, { show: showNumber });
	return [
		...(by_rank ? [rank] : []),
		textColumn("pid", "Pid", (id) => processes[id].pid, { isMinor: by_rank, show: showNumber }),
		textColumn("host", "Node", (id) => processes[id].host, { isMinor: true }),
		textColumn("command", "Command", commandAt, { isMain: true, show: showCommand }),
		textColumn("state", "State", (id) => processes[id].state, { show: showState }),
		...jobColumns(job, "peak", job.old || jobHasPages(job) ? "Peak" : "Peak heap", formatSize, figure("peak"), {
			isMain: true,
			scale,
		}),
		...jobColumns(job, "live", "Live at end", formatSize, figure("live"), { isMinor: true }),
		...jobColumns(job, "allocs", "Calls", formatCount, figure("allocs"), { isMinor: true }),
		...jobColumns(job, "vmhwm", "VmHWM", formatSize, figure("vmhwm"), { isMinor: true, markOf }),
	];
}

/** A bare number is a rank, or else a pid. Any other search looks in the texts. @param {JobData} job */
function foundProcesses({ processes }) {
	const ids = [...processes.keys()];
	const number = /^\d+$/.test(searchText()) ? Number(searchText()) : NaN;
	for (const key of /** @type {const} */ (["rank", "pid"])) {
		const numbered = ids.filter((id) => processes[id][key] === number);
		if (numbered.length) return numbered;
	}
	const isFound = searchTest();
	return ids.filter((id) => {
		const { host, command, pid, state: word } = processes[id];
		return isFound(processOnHost(processes[id]), pid >= 0 ? `pid ${pid}` : "", host, command, word);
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
