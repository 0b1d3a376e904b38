// Starts the page, and draws it again whenever the state changes.

/**
 * Each file view_*.js defines one or two.
 * @typedef {object} View
 * @property {string} id
 * @property {string} title
 * @property {(profile: Profile) => boolean} hasData
 * @property {(profile: Profile) => (Child | Child[])[]} body
 * @property {(profile: Profile) => Child[]} [controls] They stay while the user types in one.
 * @property {boolean} [followsTime] It gets a small timeline.
 */

/** @param {IndexData} index */
function allViews({ spaces }) {
	const ofHeap = [overviewView, timelineView, flameView, callsView, sourceView, leaksView, growthView, sizesView];
	return [jobView, ...ofHeap, ...spaces.map(spaceView), threadsView, tagsView, stackUseView, globalsView];
}

class App {
	/** @param {IndexData} index */
	constructor(index) {
		Object.assign(COSTS, index.costs);
		this.index = index;
		this.allViews = allViews(index);
		this.names = new Names(index);
		this.root = div("page");
		this.body = div("body");
		/** @type {Profile | null} Only the one in sight is kept. */
		this.profile = null;
		/** @type {View[]} */
		this.views = [];
		this.view = overviewView;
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
		const before = { view: this.view, viewport: currentViewport(), chosen: chosenInView().key };
		const hadFocus = Boolean(document.activeElement?.closest("main"));
		keepingFocus(() => this.draw(profile));
		await null; // what needs its size finishes in a microtask
		const { savedViewport } = state;
		const isSameView = this.view === before.view;
		const chosen = chosenInView();
		state.savedViewport = null;
		// Otherwise a user of the keyboard would start again from the top.
		if (hadFocus && !isSameView) this.root.querySelector("main")?.focus({ preventScroll: true });
		if (savedViewport) {
			elementWithFocusKey(this.root, savedViewport.focus)?.focus({ preventScroll: true });
			return scrollBackTo(savedViewport);
		}
		scrollBackTo(isSameView ? before.viewport : { top: 0, panes: {}, focus: "" });
		if (chosen.key !== (isSameView ? before.chosen : ""))
			(this.body.querySelector(":focus-visible") ?? chosen.element)?.scrollIntoView({ block: "nearest" });
	}

	/** @param {Profile} profile */
	drawBody(profile) {
		this.body.replaceChildren();
		fill(this.body, {}, this.view.body(profile));
	}

	/** @param {Profile} profile */
	draw(profile) {
		const { job, budgets } = this.index;
		const jobComesFirst = job?.by_rank || budgets.some(({ verdict }) => verdict !== "kept");
		const startsWithJob = judgesEachProcess(this.index) && jobComesFirst && !state.get("process");
		this.views = this.allViews.filter((view) => view.hasData(profile));
		this.view = this.views.find(({ id }) => id === state.get("view")) ?? (startsWithJob ? jobView : overviewView);
		const { view } = this;
		const controls = view.controls?.(profile) ?? [];
		const hasStrip = view.followsTime && profile.stops.length > 0;
		document.documentElement.dataset.theme = state.get("theme");
		document.title = printable(`${view.title} · ${titleOf(profile, view === jobView).slice(0, 80)} · heapline`);
		this.drawBody(profile);
		this.root.replaceChildren(
			pageHeader(profile, view === jobView),
			viewList(profile, this.views, view),
			html(
				"main",
				{ "data-view": view.id, tabindex: -1 },
				warnings([...this.index.warnings, ...(view === jobView ? [] : profile.data.notes)]),
				hasStrip && div("card compact", periodLine(profile), new Timeline(profile, "strip").element()),
				controls.length > 0 && div("controls", controls),
				this.body,
			),
		);
		const current = this.root.querySelector("nav [aria-current]");
		if (current instanceof HTMLElement) current.parentElement?.scrollTo(current.offsetLeft - innerWidth / 3, 0);
	}

	/** @param {number} step */
	stepView(step) {
		const { views } = this;
		state.set({ view: views[(views.indexOf(this.view) + step + views.length) % views.length].id });
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const field = this.root.querySelector("input[type=search]");
		const undo = () =>
			state.set(state.get("find") ? { find: null } : state.get("zoom") ? { zoom: null } : WHOLE_RUN);
		if (keysDialog.open) return;
		if (event.target === field) return onKeys({ Escape: undo })(event);
		// Many layouts need AltGr or Option for the brackets.
		if ((event.key === "[" || event.key === "]") && !event.metaKey && (!event.ctrlKey || event.altKey))
			return this.stepView(event.key === "[" ? -1 : 1);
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
	history.scrollRestoration = "manual"; // the browser would do it before there is anything to scroll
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
