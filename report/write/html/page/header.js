// What surrounds every tab: the process's name and how it ended, the list of tabs, and the dialog of keys.

/** @type {Record<string, string>} By a process's state: the words before its run time. */
const ENDINGS = {
	exited: "Exited after",
	running: "Still running for",
	killed: "Killed or crashed, last seen at",
	ended: "Ended by its parent, last seen at",
	gone: "Gone, last seen at",
	replaced: "Replaced by exec after",
	unknown: "Has not exited, last seen at",
};

const KEYS = [
	["[ and ]", "The view before, and the next"],
	["/", "Search or filter"],
	["Escape", "Clear the search, then the zoom, then the moment"],
	["Arrows", "Move in the timeline, the flame graph or a table. Left and right close and open a row"],
	["Shift + arrows", "Widen an interval in the timeline"],
	["Enter", "Zoom in on a box, select a row, or go to its source"],
	["t", "Light or dark"],
	["?", "This list"],
];

const keysDialog = html(
	"dialog",
	{ "aria-label": "Keys", click: () => keysDialog.close() },
	html("h2", {}, "Keys"),
	html(
		"dl",
		{},
		KEYS.flatMap(([key, meaning]) => [html("dt", {}, html("kbd", {}, key)), html("dd", {}, meaning)]),
	),
	html("button", {}, "Close"),
);

function switchTheme() {
	const isDark = getComputedStyle(document.documentElement).colorScheme === "dark";
	state.set({ theme: isDark ? "light" : "dark" }, "step");
}

/** @param {RunSummary} side */
function commandOf({ merged, command }) {
	return merged ? `Sum of ${counted(merged, "process", "processes")}` : (command ?? "Unknown program");
}

/** The Job tab is titled with the run's first command, whichever process is chosen. @param {Profile} profile @param {boolean} isJob */
function titleOf({ summary, index: { job } }, isJob) {
	return isJob && job ? job.processes[job.first].command : commandOf(summary);
}

/** @param {RunSummary} side @param {Origin} origin */
function originLine(side, { format, file, start_unix_s }) {
	const ending = format ? (side.complete ? "Ended after" : "Cut short after") : ENDINGS[side.state];
	const began = new Date(start_unix_s * 1000);
	const parts = [
		format && `${format} from ${file}`,
		side.rank >= 0 && `rank ${side.rank}`,
		side.pid >= 0 && `pid ${side.pid}${side.host && ` on ${side.host}`}`,
		side.exit_status && `exit status ${side.exit_status}`,
		side.signal && `signal ${side.signal}`,
		side.job && `job ${side.job}`,
		began.getTime() > 0 && `began ${began.toISOString().slice(0, 16).replace("T", " ")} UTC`,
	];
	const badge = ending && side.elapsed_s !== null && `${ending} ${formatSeconds(side.elapsed_s)}`;
	const colour = format && !side.complete ? "unknown" : side.state;
	return div("origin", badge && span(`state ${colour}`, badge), parts.filter(Boolean).join(" · "));
}

/** @param {Profile} profile @param {boolean} isJob */
function pageHeader(profile, isJob) {
	const { summary, data, index } = profile;
	const old = !isJob && !summary.from && summary.old;
	const command = titleOf(profile, isJob);
	const tools = div(
		"tools",
		html("button", { click: switchTheme, "data-focus": "theme", title: "Light or dark (t)" }, "Theme"),
		html("button", { click: () => keysDialog.showModal(), "data-focus": "keys", title: "Keys (?)" }, "Keys"),
	);
	const count =
		index.job && counted(index.job.processes.filter((process) => process.new).length, "process", "processes");
	const outline = svg("path", { d: "M2 21V17L8 11L12 14L17 3L22 15V21Z" });
	const brand = div("brand", svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, outline), "heapline");
	const subject = div(
		"subject",
		html("h1", { title: command }, old && span("side", "New"), command),
		isJob
			? div("origin", `A run of ${count}${index.job?.old ? ", compared with an old one" : ""}`)
			: originLine(summary, data.origin),
		old &&
			data.old_origin &&
			div("old", div("command", span("side", "Old"), commandOf(old)), originLine(old, data.old_origin)),
	);
	return html("header", {}, brand, subject, tools);
}

/** @param {Profile} profile @param {Tab[]} tabs @param {Tab} current */
function tabList({ id, index: { job, main } }, tabs, current) {
	const item = (/** @type {Tab} */ tab) =>
		fill(link({ view: tab.id }, tab.title), {
			"aria-current": tab === current && "page",
			"data-focus": `tab ${tab.id}`,
		});
	const whose = job && (id < 0 ? "All processes" : processName(job.processes[id]));
	return html(
		"nav",
		{ "aria-label": "Views" },
		job && item(jobTab),
		main < 0 && id >= 0 && link(toProcess(main), "Their sum"),
		whose && div("whose", whose),
		tabs.filter((tab) => tab !== jobTab).map(item),
	);
}
