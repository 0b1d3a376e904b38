// A flame graph. The root is on top, and a box is as wide as its cost, or as all the changes within it.

const FLAME_ROW = 20; // pixels, as in charts.css
const MOST_BOXES = 6000;
const BOX_PADDING = 8; // pixels, on both sides of a label together
const BOX_FONT = 12; // pixels, as in charts.css
const LEAST_BOX_FONT = 9;
const LEAST_LETTERS_TO_SPLIT = 12;

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {string} id The same at every zoom, so that the box keeps the focus.
 * @property {string} path The keys that lead to it, as the state's "zoom" has them.
 * @property {number} depth In the tree.
 * @property {number} row In the picture.
 * @property {number} [collapsed] How many ancestors of the zoomed box it stands for.
 * @property {number} left Like `width`, a fraction of the picture's width.
 * @property {number} width
 * @property {HTMLElement} [element]
 */

class Flames {
	/**
	 * @param {Profile} profile @param {Branch} root @param {Float64Array} column
	 * @param {Uint8Array | undefined} marks By node, what a search has found.
	 */
	constructor(profile, root, column, marks) {
		this.profile = profile;
		this.column = column;
		this.marks = marks;
		this.colours = new ModuleColours(profile.names, root.tree, column);
		this.cost = profile.cost;
		this.isSigned = profile.isSigned(this.cost);
		this.whole = root.total(column);
		/** @type {Box[]} */
		this.boxes = [
			{ branch: root, parent: null, children: [], id: "all", path: "", depth: 0, row: 0, left: 0, width: 1 },
		];
		for (const key of state.get("zoom").split(".").filter(Boolean)) {
			const parent = this.boxes[this.boxes.length - 1];
			const branch = parent.branch.children().find((child) => child.key === Number(key));
			if (!branch?.moved(column)) break;
			this.add(parent, branch, 0, 1);
		}
		this.zoomed = this.boxes[this.boxes.length - 1];
		this.hasNarrower = false;
		if (state.get("ancestors") !== "shown") this.collapseAncestors();
		this.layOut();
	}

	/** Replaces the boxes between the root and the zoomed box's parent with a single one. */
	collapseAncestors() {
		const [root, first] = this.boxes;
		const collapsed = this.boxes.length - 3;
		if (collapsed < 2) return;
		const [parent, zoomed] = this.boxes.slice(-2);
		parent.parent = Object.assign(first, { collapsed, children: [parent] });
		this.boxes = [root, first, parent, zoomed];
		this.boxes.forEach((box, row) => (box.row = row));
	}

	/** @param {Box} parent @param {Branch} branch @param {number} left @param {number} width */
	add(parent, branch, left, width) {
		const id = digestOf(`${parent.id}.${branch.key}`);
		const path = parent.parent ? `${parent.path}.${branch.key}` : String(branch.key);
		const [depth, row] = [parent.depth + 1, parent.row + 1];
		const box = { branch, parent, children: [], id, path, depth, row, left, width };
		parent.children.push(box);
		this.boxes.push(box);
	}

	/** Adds the boxes row by row. The least width rises with their number, which keeps it near MOST_BOXES. */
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

	/** A box's labels, longest first. The shorter ones drop scopes. @param {Box} box */
	namesOf({ branch, collapsed }) {
		if (collapsed) return [`⋯ ${collapsed} frames`];
		if (branch.key < 0) return ["all"];
		const func = this.profile.names.functions[branch.key];
		const { name, kind, path } = func;
		// Python's <module> and <lambda> say nothing by themselves.
		if (kind === "python" && /^<\w+>$/.test(name)) return [`${name} ${baseName(path)}`, baseName(path)];
		const [scopes, own] = splitName(func);
		const inner = scopes ? splitName({ ...func, name: scopes.replace(/(::|\.)$/, "") }) : [""];
		return [name, ...(inner[0] ? [`…${name.slice(inner[0].length)}`] : []), own];
	}

	/** @param {Box} box */
	figureOf({ branch }) {
		const total = branch.total(this.column);
		const figure = formatCost(this.cost, total, this.isSigned);
		return this.isSigned ? figure : `${figure} (${formatShare(total, this.whole)})`;
	}

	/** @param {Box} box */
	describe(box) {
		if (box.collapsed) return ["Click to show them."];
		const { branch } = box;
		const func = this.profile.names.functions[branch.key];
		const total = branch.total(this.column);
		const moved = branch.moved(this.column);
		const format = (/** @type {number} */ value) => formatCost(this.cost, value, this.isSigned);
		const own = branch instanceof TopDown ? branch.tree.sums(this.column).self[branch.node] : 0;
		return [
			div("name", func?.wholeName ?? "all"),
			func && div("faint", func.path, func.file >= 0 && func.module && ` in ${func.module}`),
			div("", html("b", {}, this.figureOf(box)), own !== 0 && `, of which ${format(own)} in itself`),
			moved > Math.abs(total) &&
				div("", `${format((moved + total) / 2)} and ${format((total - moved) / 2)} within`),
		];
	}

	/** @param {Box} box */
	classesOf({ branch, depth, collapsed }) {
		const { marks } = this;
		if (collapsed) return "marker collapsed";
		const colour = this.isSigned
			? `change ${toneOf(branch.total(this.column))}`
			: this.colours.classesOf(branch.key);
		const found = !marks ? "" : branch.isMarked(marks) ? " found" : branch.key >= 0 ? " dimmed" : "";
		return `${colour}${found}${depth < this.zoomed.depth ? " outer" : ""}`;
	}

	/** @param {Box} box */
	draw(box) {
		const { branch, collapsed } = box;
		const total = branch.total(this.column);
		const strength = this.isSigned ? `;--strength:${percent(Math.abs(total) / branch.moved(this.column))}` : "";
		return html("div", {
			class: `box ${this.classesOf(box)}`,
			style: `left:${percent(box.left)};width:${percent(box.width)};top:${box.row * FLAME_ROW}px${strength}`,
			role: "treeitem",
			tabindex: box === this.zoomed ? 0 : -1,
			"aria-level": box.depth + 1,
			"aria-label": `${this.namesOf(box)[0]}, ${collapsed ? "collapsed" : this.figureOf(box)}`,
			"data-focus": `box ${box.id}`,
			"data-chosen": box === this.zoomed && box.path,
			"data-value": !collapsed && total,
		});
	}

	/**
	 * Labels each box. To make a label fit, it drops the amount, then drops the scopes, then shrinks the font, and
	 * last uses two lines. A name is never cut short, since another function's name may start the same way.
	 * @param {HTMLElement} picture Must be in the document, to be measured.
	 */
	writeLabels(picture) {
		const pixels = picture.clientWidth;
		const { fontFamily } = getComputedStyle(picture);
		const ruler = html("canvas").getContext("2d");
		if (!ruler) return;
		for (const box of this.boxes) {
			const room = box.width * pixels - BOX_PADDING;
			if (!box.element || room < BOX_FONT) continue;
			const weight = box.element.classList.contains("found") ? "bold" : "normal";
			const widthOf = (/** @type {string} */ text, size = BOX_FONT) => {
				ruler.font = `${weight} ${size}px ${fontFamily}`;
				return ruler.measureText(printable(text)).width;
			};
			const names = this.namesOf(box);
			const name = names.find((text) => widthOf(text) <= room) ?? names[names.length - 1];
			let size = BOX_FONT;
			while (size >= LEAST_BOX_FONT && widthOf(name, size) > room) size--;
			if (size < LEAST_BOX_FONT) {
				const halves = [name.slice(0, name.length / 2), name.slice(name.length / 2)];
				const fits = halves.every((half) => widthOf(half, LEAST_BOX_FONT) <= room);
				if (fits && name.length >= LEAST_LETTERS_TO_SPLIT)
					box.element.append(span("two-lines", halves[0], html("br"), halves[1]));
				continue;
			}
			const amount = formatCost(this.cost, box.branch.total(this.column), this.isSigned);
			const hasAmount = !box.collapsed && name === names[0] && widthOf(name + amount) + 3 * BOX_PADDING <= room;
			box.element.append(html("span", { style: size < BOX_FONT && `font-size:${size}px` }, name));
			if (hasAmount) box.element.append(span("amount", amount));
		}
	}

	/** @param {Box} box @param {number} step */
	neighbour(box, step) {
		const other = this.boxes[this.boxes.indexOf(box) + step];
		return other?.depth === box.depth ? other : null;
	}

	/** @param {Box} box */
	open({ path, collapsed }) {
		state.set(collapsed ? { ancestors: "shown" } : { zoom: path, ancestors: null });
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
		const picture = html(
			"div",
			{
				class: "flames",
				role: "tree",
				"aria-label": "Flame graph",
				style: `height:${(greatestOf(this.boxes.map(({ row }) => row)) + 1) * FLAME_ROW}px`,
				click: on((box) => this.open(box)),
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
						Enter: () => this.open(box),
					})(event),
				),
			},
			this.boxes.map(({ element }) => element),
		);
		queueMicrotask(() => this.writeLabels(picture));
		return picture;
	}
}
