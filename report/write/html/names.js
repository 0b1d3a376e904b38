// The functions and lines that all processes share.

/**
 * @typedef {object} Func
 * @property {string} name Without parameters.
 * @property {string} wholeName
 * @property {CodeKind} kind
 * @property {number} file Or -1.
 * @property {string} path Of the file, or else of the module. May be empty.
 * @typedef {{func: number, number: number, isOld: boolean, place: number}} Line
 */

class Names {
	/** @param {IndexData} index */
	constructor(index) {
		this.files = index.files;
		/** @type {Func[]} */
		this.functions = index.functions.map(([name, wholeName, kind, file, module]) => ({
			name,
			wholeName: wholeName ?? name,
			kind,
			file,
			path: index.files[file] ?? module ?? "",
		}));
		/** @type {Line[]} */
		this.lines = [];
		for (let i = 0; i < index.lines.length; i += 4) {
			const [func, number, old, place] = index.lines.slice(i, i + 4);
			this.lines.push({ func, number, isOld: old > 0, place });
		}
		this.sources = new Map(index.sources?.map((source) => [source.file, source]));
	}

	/** @param {number} line */
	functionAt(line) {
		return this.functions[this.lines[line].func];
	}

	/** @param {number} line @param {number} other */
	isSamePlace(line, other) {
		return this.lines[line].place === this.lines[other].place;
	}

	/** "db.c", unless the name says as much. @param {number} func */
	whereIs(func) {
		const { name, path, file } = this.functions[func];
		return file < 0 && /[+@]0x/.test(name) ? "" : baseName(path);
	}

	/** "db.c:41" @param {number} line */
	whereIsLine(line) {
		const { func, number, isOld } = this.lines[line];
		const where = this.whereIs(func) + (number ? `:${number}` : "");
		return isOld ? `${where}${where && ", "}old build` : where;
	}

	/** @param {number} line */
	hasSource(line) {
		const { number, isOld } = this.lines[line];
		return number > 0 && !isOld && Boolean(this.sources.get(this.functionAt(line).file)?.lines);
	}

	/**
	 * For each function, whether its name or its file's name holds the text, in any case. Parameters are out of
	 * sight, so they count only if the text has a bracket.
	 * @param {string} text
	 */
	matching(text) {
		const wanted = text.trim().toLowerCase();
		return this.functions.map(({ name, wholeName, path }) =>
			[name, /[(<]/.test(wanted) ? wholeName : "", baseName(path)].some((part) =>
				part.toLowerCase().includes(wanted),
			),
		);
	}
}
