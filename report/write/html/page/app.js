// Starts the page, and draws it again whenever the state changes.

/**
 * The files in tabs/ define them. `id` is the value of "view" in links.
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {(profile: Profile) => boolean} hasData
 * @property {(profile: Profile) => (Child | Child[])[]} body
 * @property {(profile: Profile) => Child[]} [controls] Not drawn again while the user types, unlike the body.
 * @property {boolean} [followsTime] The tab shows the chosen period, and gets a small timeline to choose it.
 */

/** @param {IndexData} index */
function allTabs({ spaces }) {
	const ofHeap = [overviewTab, timelineTab, flameTab, callsTab, sourceTab, leaksTab, growthTab, sizesTab];
	return [jobTab, ...ofHeap, ...spaces.map(spaceTab), threadsTab, tagsTab, stackUsageTab, globalsTab];
}

class App {
	/** @param {IndexData} index */
	constructor(index) {
		Object.assign(COSTS, index.costs);
		this.index = index;
		this.allTabs = allTabs(index);
		this.names = new Names(index);
		this.root = div("page");
		this.body = div("body");
		/** @type {Profile | null} Only the process that is shown is kept in memory. */
		this.profile = null;
		/** @type {Tab[]} */
		this.tabs = [];
		this.tab = overviewTab;
	}

	wantedProcess() {
		const id = parseInt(state.get("process"));
		return blockOf(id) ? id : this.index.main;
	}

	/** @param {boolean} isTyping */
	async update(isTyping) {
		document.body.setAttribute("aria-busy", "true");
		for (let id = this.wantedProcess(); this.profile?.id !== id; id = this.wantedProcess())
			this.profile = new Profile(id, await readBlock(id), this.index, this.names);
		const { profile } = this;
		tooltip.hide();
		if (isTyping) this.drawBody(profile);
		else await this.drawInPlace(profile);
		document.body.setAttribute("aria-busy", "false");
	}

	/** Draws the page, and scrolls to where the user was, or to what they have just chosen. @param {Profile} profile */
	async drawInPlace(profile) {
		const before = { tab: this.tab, viewport: currentViewport(), chosen: chosenInTab().key };
		const hadFocus = Boolean(document.activeElement?.closest("main"));
		keepingFocus(() => this.draw(profile));
		await null; // elements that measure themselves finish in a microtask
		const { savedViewport } = state;
		const isSameTab = this.tab === before.tab;
		const chosen = chosenInTab();
		state.savedViewport = null;
		// Keep the focus in the new tab, or a keyboard user would start again from the top of the page.
		if (hadFocus && !isSameTab) this.root.querySelector("main")?.focus({ preventScroll: true });
		if (savedViewport) {
			elementWithFocusKey(this.root, savedViewport.focus)?.focus({ preventScroll: true });
			return scrollBackTo(savedViewport);
		}
		scrollBackTo(isSameTab ? before.viewport : { top: 0, panes: {}, focus: "" });
		if (chosen.key !== (isSameTab ? before.chosen : ""))
			(this.body.querySelector(":focus-visible") ?? chosen.element)?.scrollIntoView({ block: "nearest" });
	}

	/** @param {Profile} profile */
	drawBody(profile) {
		this.body.replaceChildren();
		fill(this.body, {}, this.tab.body(profile));
	}

	/** @param {Profile} profile */
	draw(profile) {
		const { job, budgets } = this.index;
		const jobComesFirst = job?.by_rank || budgets.some(({ verdict }) => verdict !== "kept");
		const startsWithJob = checksEachProcess(this.index) && jobComesFirst && !state.get("process");
		this.tabs = this.allTabs.filter((tab) => tab.hasData(profile));
		this.tab = this.tabs.find(({ id }) => id === state.get("view")) ?? (startsWithJob ? jobTab : overviewTab);
		const { tab } = this;
		const controls = tab.controls?.(profile) ?? [];
		const hasStrip = tab.followsTime && profile.moments.length > 0;
		document.documentElement.dataset.theme = state.get("theme");
		document.title = printable(`${tab.title} · ${titleOf(profile, tab === jobTab).slice(0, 80)} · heapline`);
		this.drawBody(profile);
		this.root.replaceChildren(
			pageHeader(profile, tab === jobTab),
			tabList(profile, this.tabs, tab),
			html(
				"main",
				{ "data-tab": tab.id, tabindex: -1 },
				warnings([...this.index.warnings, ...(tab === jobTab ? [] : profile.data.notes)]),
				hasStrip && div("card compact", periodLine(profile), new Timeline(profile, "strip").element()),
				controls.length > 0 && div("controls", controls),
				this.body,
			),
		);
		const current = this.root.querySelector("nav [aria-current]");
		if (current instanceof HTMLElement) current.parentElement?.scrollTo(current.offsetLeft - innerWidth / 3, 0);
	}

	/** @param {number} step */
	stepTab(step) {
		const { tabs } = this;
		state.set({ view: tabs[(tabs.indexOf(this.tab) + step + tabs.length) % tabs.length].id });
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const field = this.root.querySelector("input[type=search]");
		const undo = () =>
			state.set(state.get("find") ? { find: null } : state.get("zoom") ? { zoom: null } : WHOLE_RUN);
		if (keysDialog.open) return;
		if (event.target === field) return onKeys({ Escape: undo })(event);
		// Many keyboard layouts need AltGr or Option for the brackets.
		if ((event.key === "[" || event.key === "]") && !event.metaKey && (!event.ctrlKey || event.altKey))
			return this.stepTab(event.key === "[" ? -1 : 1);
		onKeys({
			"/": () => field instanceof HTMLInputElement && field.focus(),
			"?": () => keysDialog.showModal(),
			t: switchTheme,
			Escape: undo,
		})(event);
	}
}

/** @param {unknown} error */
function showFailure(error) {
	const cause =
		typeof DecompressionStream === "undefined" ? "this browser is too old" : `it may be damaged (${error})`;
	const text = `This heap profile cannot be shown: ${cause}.`;
	document.body.prepend(html("p", { class: "failure", role: "alert" }, text));
	document.body.setAttribute("aria-busy", "false");
}

async function start() {
	document.getElementById("waiting")?.remove();
	const app = new App(await readBlock("index"));
	let width = innerWidth;
	let resizing = 0;
	document.body.append(app.root, tooltip.element, keysDialog);
	state.onChange = (isTyping) => app.update(isTyping).catch(showFailure);
	history.scrollRestoration = "manual"; // the browser would scroll before the page is drawn
	addEventListener("popstate", () => state.reread());
	addEventListener("scroll", () => state.saveSoon(), { capture: true });
	addEventListener("beforeunload", () => state.save());
	addEventListener("focusin", rememberFocus);
	addEventListener("keydown", (event) => app.onKey(event));
	addEventListener("resize", () => {
		clearTimeout(resizing);
		resizing = setTimeout(() => width !== (width = innerWidth) && state.onChange(false), 150);
	});
	await app.update(false);
}

start().catch(showFailure);
