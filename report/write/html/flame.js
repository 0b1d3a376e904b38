// A flame graph. The root is on top, and a box is as wide as its cost, or as all the changes within it.

const FLAME_ROW = 20; // pixels, as in charts.css
const MOST_BOXES = 6000;

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {number} depth
 * @property {number} left As a fraction, like the next.
 * @property {number} width
 * @property {HTMLElement} [element]
 */

class Flames {
	/** @param {Profile} profile @param {Branch} root @param {Float64Array} column @param {boolean[] | null} matches */
	constructor(profile, root, column, matches) {
		this.profile = profile;
		this.column = column;
		this.matches = matches;
		this.cost = profile.cost;
		this.isSigned = profile.isSigned(this.cost);
		this.whole = root.total(column);
		/** @type {Box[]} */
		this.boxes = [{ branch: root, parent: null, children: [], depth: 0, left: 0, width: 1 }];
		for (const key of state.get("zoom").split(".").filter(Boolean)) {
			const parent = this.boxes[this.boxes.length - 1];
			const branch = parent.branch.children().find((child) => child.key === Number(key));
			if (!branch?.moved(column)) break;
			this.add(parent, branch, 0, 1);
		}
		this.zoomed = this.boxes[this.boxes.length - 1];
		this.hasNarrower = false;
		this.layOut();
	}

	/** @param {Box} parent @param {Branch} branch @param {number} left @param {number} width */
	add(parent, branch, left, width) {
		const box = { branch, parent, children: [], depth: parent.depth + 1, left, width };
		parent.children.push(box);
		this.boxes.push(box);
	}

	/** Row by row. The more boxes there are, the wider a further one must be. */
	layOut() {
		const scale = this.zoomed.branch.moved(this.column);
		for (let next = this.boxes.length - 1; next < this.boxes.length; next++) {
			const parent = this.boxes[next];
			const narrowest = (2 / innerWidth) * 8 ** Math.floor((2 * this.boxes.length) / MOST_BOXES);
			const children = parent.branch
				.children()
				.map((branch) => ({ branch, width: branch.moved(this.column) / scale }));
			let { left } = parent;
			for (const { branch, width } of children.sort((a, b) => b.width - a.width || a.branch.key - b.branch.key)) {
				if (width >= Math.min(narrowest, 0.2)) this.add(parent, branch, left, width);
				else this.hasNarrower ||= width > 0;
				left += width;
			}
		}
	}

	/** @param {Box} box */
	nameOf({ branch }) {
		if (branch.key < 0) return "all";
		const { name, kind, path } = this.profile.names.functions[branch.key];
		// Python's <module> and <lambda> say nothing by themselves.
		return kind === "python" && /^<\w+>$/.test(name) ? `${name} ${baseName(path)}` : name;
	}

	/** @param {Box} box */
	figureOf({ branch }) {
		const total = branch.total(this.column);
		const figure = formatCost(this.cost, total, this.isSigned);
		return this.isSigned ? figure : `${figure} (${formatShare(total, this.whole)})`;
	}

	/** @param {Box} box */
	describe(box) {
		const { branch } = box;
		const func = this.profile.names.functions[branch.key];
		const total = branch.total(this.column);
		const moved = branch.moved(this.column);
		const format = (/** @type {number} */ value) => formatCost(this.cost, value, this.isSigned);
		const own = branch instanceof TopDown ? branch.tree.sums(this.column).self[branch.node] : 0;
		return [
			div("name", func?.wholeName ?? "all"),
			func && div("faint", func.path),
			div("", html("b", {}, this.figureOf(box)), own !== 0 && `, of which ${format(own)} in itself`),
			moved > Math.abs(total) &&
				div("", `${format((moved + total) / 2)} and ${format((total - moved) / 2)} within`),
		];
	}

	/** @param {Box} box @returns {string} */
	pathOf({ parent, branch }) {
		return parent ? `${this.pathOf(parent)}.${branch.key}`.replace(/^\./, "") : "";
	}

	/** @param {Box} box */
	draw(box) {
		const { branch } = box;
		const total = branch.total(this.column);
		const kind = this.profile.names.functions[branch.key]?.kind ?? "marker";
		const strength = this.isSigned ? `;--strength:${percent(Math.abs(total) / branch.moved(this.column))}` : "";
		const found = this.matches && branch.key >= 0 ? (this.matches[branch.key] ? " found" : " dimmed") : "";
		const pixels = box.width * innerWidth;
		return html(
			"div",
			{
				class: `box ${this.isSigned ? `change ${toneOf(total)}` : kind}${found}${box.depth < this.zoomed.depth ? " outer" : ""}`,
				style: `left:${percent(box.left)};width:${percent(box.width)};top:${box.depth * FLAME_ROW}px${strength}`,
				role: "treeitem",
				tabindex: box === this.zoomed ? 0 : -1,
				"aria-level": box.depth + 1,
				"aria-label": `${this.nameOf(box)}, ${this.figureOf(box)}`,
				"data-focus": box.depth <= this.zoomed.depth + 1 && `box ${this.pathOf(box)}`,
				"data-value": total,
			},
			pixels > 30 && span("", this.nameOf(box)),
			pixels > 160 && span("amount", formatCost(this.cost, total, this.isSigned)),
		);
	}

	/** @param {Box} box @param {number} step */
	neighbour(box, step) {
		const other = this.boxes[this.boxes.indexOf(box) + step];
		return other?.depth === box.depth ? other : null;
	}

	/** @param {Box} box */
	zoomTo(box) {
		box.element?.setAttribute("data-focus", `box ${this.pathOf(box)}`);
		state.set({ zoom: this.pathOf(box) });
	}

	element() {
		/** @type {Map<EventTarget | null, Box>} */
		const boxOf = new Map(this.boxes.map((box) => [(box.element = this.draw(box)), box]));
		const on = (/** @type {(box: Box, event: any) => void} */ act) => (/** @type {Event} */ event) => {
			const box = boxOf.get(event.target);
			if (box) act(box, event);
			else tooltip.hide();
		};
		const focus = (/** @type {Box | null | undefined} */ box) => {
			if (!box?.element) return;
			box.element.focus();
			const { left, bottom } = box.element.getBoundingClientRect();
			tooltip.show({ clientX: left, clientY: bottom }, this.describe(box));
		};
		return html(
			"div",
			{
				class: "flames",
				role: "tree",
				"aria-label": "Flame graph",
				style: `height:${(greatestOf(this.boxes.map(({ depth }) => depth)) + 1) * FLAME_ROW}px`,
				click: on((box) => this.zoomTo(box)),
				pointermove: on((box, event) => tooltip.show(event, this.describe(box))),
				pointerleave: () => tooltip.hide(),
				focusout: () => tooltip.hide(),
				keydown: on((box, event) =>
					onKeys({
						ArrowUp: () => focus(box.parent),
						ArrowDown: () => focus(box.children[0]),
						ArrowLeft: () => focus(this.neighbour(box, -1)),
						ArrowRight: () => focus(this.neighbour(box, 1)),
						Home: () => focus(this.boxes.find(({ depth }) => depth === box.depth)),
						End: () => focus(this.boxes.filter(({ depth }) => depth === box.depth).pop()),
						Enter: () => this.zoomTo(box),
					})(event),
				),
			},
			this.boxes.map(({ element }) => element),
		);
	}
}
