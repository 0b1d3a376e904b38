// A table that sorts, shows more on demand, and may be a tree. Only the rows that are shown get elements.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(row: Row) => number | string | null} value The sort key. Null is unknown, and shows as "?".
 *   A string in a column of figures sorts as unknown too, but is passed to `show`.
 * @property {(row: Row, value: any) => Child | Child[]} [show]
 * @property {string} [help]
 * @property {boolean} [isText] Otherwise it holds figures, and sorts the largest first, whatever their sign.
 * @property {boolean} [isMain] Takes the spare width, and has the tree's indentation.
 * @property {boolean} [isMinor] Hidden in a narrow window.
 */

/**
 * @template Row
 * @typedef {object} TableSpec
 * @property {string} id
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {(row: Row) => string | number} keyOf Unique among siblings.
 * @property {string} [sort] The key of the column to sort by, until the user chooses one.
 * @property {number} [limit] How many top-level rows are shown before "Show more".
 * @property {string} [empty]
 * @property {(row: Row) => Row[]} [childrenOf]
 * @property {(row: Row) => boolean} [mayHaveChildren] A cheap test, so that childrenOf is called only for open rows.
 * @property {(row: Row, path: Row[]) => boolean} [startsOpen] `path` has the row's ancestors.
 * @property {string} [scope] Which rows are open is remembered for as long as this is the same.
 * @property {(row: Row) => void} [onSelect]
 * @property {(row: Row) => boolean} [isSelected]
 */

const USUAL_ROWS = 30;
const CHILD_ROWS = 12;
const ROWS_OPENED_UNASKED = 80;
const MOST_ROW_CHOICES = 300;

/** For rows that are numbers, and so their own keys. */
const identity = (/** @type {number} */ row) => row;

/**
 * Parses the state's "rows", such as "1x9k2_1.b77a0_0": pairs of a hash and a number, oldest first. With the hash of
 * a row, 1 means opened and 0 closed. With the hash of a list of rows, the number is how many are shown.
 */
function rowChoices() {
	const pairs = [...state.get("rows").matchAll(/([0-9a-z]+)_(\d+)/g)];
	return new Map(pairs.map(([, digest, number]) => [digest, Number(number)]));
}

/** @template Row */
class Table {
	/** @param {TableSpec<Row>} spec */
	constructor(spec) {
		const asked = state.get(`sort-${spec.id}`);
		const chosen = spec.columns.find(({ key }) => key === asked.replace(/^-/, ""));
		this.spec = spec;
		this.sorted = chosen ?? spec.columns.find(({ key }) => key === spec.sort);
		this.isReversed = Boolean(chosen) && asked.startsWith("-");
		this.scope = `${spec.id} ${state.get("process")} ${spec.scope}`;
		this.choices = rowChoices();
		this.body = html("tbody");
	}

	/** @param {Row[]} rows */
	sort(rows) {
		const { sorted } = this;
		if (!sorted) return rows;
		const ranked = rows.map((row) => {
			const value = sorted.value(row) ?? (sorted.isText ? "" : NaN);
			// Numbers in texts are padded, so that node2 comes before node10, and line 9 before line 80.
			if (typeof value === "string" && !sorted.isText) return { row, rank: Infinity };
			if (typeof value === "string")
				return { row, rank: value.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(10, "0")) };
			return { row, rank: sorted.isText ? value : Number.isNaN(value) ? Infinity : -Math.abs(value) };
		});
		const sign = this.isReversed ? -1 : 1;
		return ranked.sort((a, b) => (a.rank < b.rank ? -sign : a.rank > b.rank ? sign : 0)).map(({ row }) => row);
	}

	/** @param {Column<Row>} column */
	classOf(column) {
		return `${column.isText ? "text" : "number"}${column.isMain ? " main" : ""}${column.isMinor ? " minor" : ""}`;
	}

	/** @param {Column<Row>} column */
	heading(column) {
		const isSorted = column === this.sorted;
		const key = `sort-${this.spec.id}`;
		const order = Boolean(column.isText) === this.isReversed ? "descending" : "ascending";
		const click = () => state.set({ [key]: isSorted && !this.isReversed ? `-${column.key}` : column.key }, "step");
		return html(
			"th",
			{ class: this.classOf(column), scope: "col", "aria-sort": isSorted && order, "data-column": column.key },
			html("button", { click, title: column.help, "data-focus": `${key} ${column.key}` }, column.title),
		);
	}

	/** @param {Row} row @param {Column<Row>} column @param {Child} twig */
	cell(row, column, twig) {
		const value = column.value(row);
		const content = value === null ? span("faint", "?") : (column.show?.(row, value) ?? String(value));
		return html(
			"td",
			{
				class: this.classOf(column),
				"data-column": column.key,
				"data-value": typeof value === "number" && value,
				title: typeof value === "number" && !column.isText && Number.isInteger(value) && formatCount(value),
			},
			column.isMain ? div("named", twig, content) : content,
		);
	}

	/** @param {string} subject The path of a row, or with a "/" at its end the list of its children. */
	choiceFor(subject) {
		return this.choices.get(digestOf(this.scope + subject));
	}

	/** @param {string} subject @param {number} number */
	choose(subject, number) {
		const digest = digestOf(this.scope + subject);
		this.choices = rowChoices();
		this.choices.delete(digest);
		this.choices.set(digest, number);
		const words = [...this.choices].slice(-MOST_ROW_CHOICES).map((pair) => pair.join("_"));
		state.set({ rows: words.join(".") }, "drawn");
		this.draw();
	}

	/** The indentation of a row in a tree, with an arrow if the row opens. @param {number} depth @param {boolean} opens */
	twig(depth, opens) {
		const attributes = { class: opens ? "twig opens" : "twig", style: `--depth:${depth}`, "aria-hidden": "true" };
		return this.spec.childrenOf && html("span", attributes);
	}

	/** @param {HTMLElement} line @param {Row} row @param {string} path @param {boolean | null} isOpen */
	keysOf(line, row, path, isOpen) {
		const focus = (/** @type {Element | null | undefined} */ other) =>
			other instanceof HTMLElement && other.focus();
		const parentKey = `${this.spec.id} ${path.slice(0, path.lastIndexOf("/"))}`;
		return onKeys({
			ArrowDown: () => focus(line.nextElementSibling),
			ArrowUp: () => focus(line.previousElementSibling),
			Home: () => focus(this.body.firstElementChild),
			End: () => focus(this.body.lastElementChild),
			ArrowRight: () => (isOpen === false ? this.choose(path, 1) : isOpen && focus(line.nextElementSibling)),
			ArrowLeft: () => (isOpen ? this.choose(path, 0) : focus(elementWithFocusKey(this.body, parentKey))),
			Enter: () => (this.spec.onSelect ? this.spec.onSelect(row) : (line.querySelector("a") ?? line).click()),
		});
	}

	/** @param {Row} row @param {string} path @param {number} depth @param {boolean | null} isOpen Null for a leaf. */
	line(row, path, depth, isOpen) {
		const { spec } = this;
		const twig = this.twig(depth, isOpen !== null);
		const line = html(
			"tr",
			{
				tabindex: -1,
				class: (spec.onSelect || isOpen !== null) && "active",
				"data-focus": `${spec.id} ${path}`,
				"aria-level": spec.childrenOf && depth + 1,
				"aria-expanded": isOpen !== null && String(isOpen),
				"aria-selected": spec.isSelected?.(row) && "true",
			},
			spec.columns.map((column) => this.cell(row, column, twig)),
		);
		const keys = this.keysOf(line, row, path, isOpen);
		line.addEventListener("keydown", (event) => event.target === line && keys(event));
		line.addEventListener("click", ({ target }) => {
			if (target instanceof Element && target.closest("a")) return;
			if (isOpen !== null && (target === twig || !spec.onSelect)) this.choose(path, Number(!isOpen));
			else spec.onSelect?.(row);
		});
		return line;
	}

	/** @param {Row[]} rest @param {string} path @param {number} depth @param {number} limit */
	moreLine(rest, path, depth, limit) {
		const { sorted, spec } = this;
		const more = () => this.choose(`${path}/`, limit * 2 + USUAL_ROWS);
		const text = `Show more: ${counted(rest.length, "row")} ${sorted ? "further down" : "left"}`;
		const cell = html("td", { colspan: spec.columns.length }, div("named", this.twig(depth, false), text));
		// It has the focus key of the row that will replace it.
		const focusKey = `${spec.id} ${path}/${spec.keyOf(rest[0])}`;
		const line = html("tr", { class: "rest active", tabindex: -1, "data-focus": focusKey, click: more }, cell);
		line.addEventListener("keydown", onKeys({ Enter: more }));
		line.addEventListener("keydown", this.keysOf(line, rest[0], `${path}/`, null));
		return line;
	}

	/**
	 * @param {Row[]} rows @param {Row[]} ancestors @param {string} parentPath @param {HTMLElement[]} lines
	 * @param {{left: number}} unasked How many more rows may appear before startsOpen is ignored. A row that
	 *   the user has opened gets a fresh count, so that opening it closes no other rows.
	 */
	addLines(rows, ancestors, parentPath, lines, unasked) {
		const { spec } = this;
		const limit = this.choiceFor(`${parentPath}/`) ?? (parentPath ? CHILD_ROWS : (spec.limit ?? USUAL_ROWS));
		const sorted = this.sort(rows);
		const shown = sorted.length > limit + 1 ? limit : sorted.length;
		for (const row of sorted.slice(0, shown)) {
			const path = `${parentPath}/${spec.keyOf(row)}`;
			const choice = this.choiceFor(path);
			const opensUnasked = unasked.left-- > 0 && Boolean(spec.startsOpen?.(row, ancestors));
			const isOpen = choice === undefined ? opensUnasked : choice > 0;
			const children = isOpen || !spec.mayHaveChildren ? (spec.childrenOf?.(row) ?? []) : null;
			const isLeaf = children ? !children.length : !spec.mayHaveChildren?.(row);
			lines.push(this.line(row, path, ancestors.length, isLeaf ? null : isOpen));
			if (!isOpen || !children) continue;
			const allowance = opensUnasked ? unasked : { left: ROWS_OPENED_UNASKED };
			this.addLines(children, [...ancestors, row], path, lines, allowance);
		}
		if (shown < sorted.length) lines.push(this.moreLine(sorted.slice(shown), parentPath, ancestors.length, limit));
	}

	draw() {
		/** @type {HTMLElement[]} */
		const lines = [];
		this.addLines(this.spec.rows, [], "", lines, { left: ROWS_OPENED_UNASKED });
		(lines.find((line) => line.hasAttribute("aria-selected")) ?? lines[0]).tabIndex = 0;
		keepingFocus(() => this.body.replaceChildren(...lines));
	}

	element() {
		const { id, columns, childrenOf } = this.spec;
		const headings = columns.map((column) => this.heading(column));
		const head = html("thead", {}, html("tr", {}, headings));
		const role = childrenOf ? "treegrid" : "grid";
		this.draw();
		return div("scrolls", html("table", { "data-table": id, role }, head, this.body));
	}
}

/** @template Row @param {TableSpec<Row>} spec */
function table(spec) {
	return spec.rows.length ? new Table(spec).element() : emptyNote(spec.empty ?? "Nothing.");
}

/**
 * @template Row
 * @param {string} key @param {string} title @param {Column<Row>["value"]} value @param {Partial<Column<Row>>} options
 * @returns {Column<Row>}
 */
function textColumn(key, title, value, options = {}) {
	return { key, title, value, isText: true, ...options };
}

/** The main column. @template Row @param {string} title @param {Column<Row>["value"]} value @param {Column<Row>["show"]} [show] */
function nameColumn(title, value, show) {
	return textColumn("name", title, value, { isMain: true, show });
}

/** A figure, underlined by a bar of its share of `scale`. @param {string} text @param {number} value @param {number} scale */
function meter(text, value, scale, isSigned = false) {
	const tone = isSigned ? toneOf(value) : "";
	const width = percent(scale > 0 ? Math.min(Math.abs(value) / scale, 1) : 0);
	return html("span", { class: `meter ${tone}`, style: `--share:${width}` }, text);
}

/**
 * A column of sizes or counts.
 * @template Row
 * @param {string} key @param {string} title @param {(value: number, isSigned: boolean) => string} format
 * @param {(row: Row) => number | null} value
 * @param {{scale?: number, isSigned?: boolean, isMinor?: boolean, help?: string}} options With a scale it has bars.
 * @returns {Column<Row>}
 */
function figureColumn(key, title, format, value, { scale, isSigned = false, isMinor, help } = {}) {
	const show = (/** @type {Row} */ _, /** @type {number} */ figure) =>
		scale === undefined
			? span(figure ? (isSigned ? toneOf(figure) : "") : "faint", format(figure, isSigned))
			: meter(format(figure, isSigned), figure, scale, isSigned);
	return { key, title, value, show, isMinor, help };
}

/** @template Row @param {(row: Row) => number} value @param {number} whole @returns {Column<Row>} */
function shareColumn(value, whole) {
	const show = (/** @type {Row} */ row) => span("faint", formatShare(value(row), whole));
	return { key: "share", title: "Share", value: (row) => value(row) / (whole || 1), show, isMinor: true };
}
