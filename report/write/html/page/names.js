// The functions and lines that all processes share.

/**
 * @typedef {object} Func
 * @property {string} name Without parameters.
 * @property {string} wholeName
 * @property {CodeKind} kind
 * @property {number} file Or -1.
 * @property {string} path Of the file, or else of the module. May be empty.
 * @property {string} module The name of its binary, if it has one.
 * @property {boolean} isInstalled Python code of an installed package.
 * @property {boolean} isOwnCode Matches --own-code.
 * @property {boolean} isAddress It has no symbol, so its name is an address in its module.
 * @typedef {{func: number, number: number, isOld: boolean, blameId: number}} Line
 */

/**
 * Splits a name into its scopes and the function's own name: "shop::Inventory::" and "load". A lambda and an
 * operator keep the scope that they are in, since their own names identify nothing.
 * @param {Func} func
 */
function splitName({ name, kind }) {
	const separator = kind === "python" ? "." : "::";
	let [start, depth] = [0, 0];
	for (let i = 0; i < name.length && kind !== "unnamed" && !name.startsWith("::operator", i); i++) {
		if ("<({[".includes(name[i])) depth++;
		else if (">)}]".includes(name[i])) depth--;
		else if (!depth && name.startsWith(separator, i) && !"{<".includes(name[i + separator.length] ?? "<"))
			start = i + separator.length;
	}
	return [name.slice(0, start), name.slice(start)];
}

class Names {
	/** @param {IndexData} index */
	constructor(index) {
		this.files = index.files;
		/** @type {Func[]} */
		this.functions = index.functions.map(
			([name, wholeName, kind, file, module, isInstalled, isOwnCode, isAddress]) => ({
				name,
				wholeName: wholeName ?? name,
				kind,
				file,
				path: index.files[file] ?? module ?? "",
				module: baseName(module ?? ""),
				isInstalled,
				isOwnCode,
				isAddress,
			}),
		);
		/** @type {Line[]} */
		this.lines = [];
		for (let i = 0; i < index.lines.length; i += 4) {
			const [func, number, old, blameId] = index.lines.slice(i, i + 4);
			this.lines.push({ func, number, isOld: old > 0, blameId });
		}
		this.sources = new Map(index.sources?.map((source) => [source.file, source]));
	}

	/** @param {number} line */
	functionAt(line) {
		return this.functions[this.lines[line].func];
	}

	/** @param {number} line @param {number} other */
	isSameBlamedLine(line, other) {
		return this.lines[line].blameId === this.lines[other].blameId;
	}

	/** The file or the binary, such as "db.c". Empty if the name already has it. @param {number} func */
	whereIs(func) {
		const { path, file, isAddress } = this.functions[func];
		return file < 0 && isAddress ? "" : baseName(path);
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
}
