// Colours a function by its module: its binary, or its Python package. The user's own code has warm colours, and
// libraries have cool ones.

const OWN_COLOURS = 3; // as in theme.css
const LIBRARY_COLOURS = 5;

/** @typedef {{name: string, isOwn: boolean}} Module */

/** Null for the runtime and for markers. @param {Names} names @param {Func} func @returns {Module | null} */
function moduleOf(names, { kind, module, path, file, isInstalled, isOwnCode }) {
	if (kind === "runtime" || kind === "marker") return null;
	if (kind === "python") {
		const [, inPackages] = /.*\/(?:site|dist)-packages\/([^/]+)/.exec(path) ?? [];
		// A package may compile code under a name such as "<attrs generated init>".
		const isScript = !isInstalled && (!path.startsWith("<") || path === "<string>" || path === "<stdin>");
		return { name: isScript ? "Python" : (inPackages ?? baseName(path)), isOwn: isScript || isOwnCode };
	}
	const isExecutable = module !== "" && !/\.so(\.|$)/.test(module);
	return {
		name: module.replace(/\.cpython-[^.]*\.so$/, ".so") || "unknown binary",
		isOwn: isOwnCode || isExecutable || Boolean(names.sources.get(file)?.lines),
	};
}

/** The costliest modules get a colour each, and the others share the last. Zooming does not change the colours. */
class ModuleColours {
	/** @param {Names} names @param {CallTree} tree Of functions. @param {Float64Array} column */
	constructor(names, tree, column) {
		/** @type {Map<string, Module & {index: number, colour: string}>} */
		const modules = new Map();
		this.names = names;
		this.moduleOfFunction = names.functions.map((func) => {
			const found = moduleOf(names, func);
			if (!found) return null;
			const module = modules.get(found.name) ?? { ...found, index: modules.size, colour: "" };
			modules.set(found.name, module);
			module.isOwn ||= found.isOwn;
			return module;
		});
		const moduleAt = (/** @type {number} */ node) => this.moduleOfFunction[tree.keys[node]]?.index ?? -1;
		const costs = tree.inclusive(column, modules.size, moduleAt);
		this.ranked = [...modules.values()].sort((a, b) => costs[b.index] - costs[a.index]);
		let [own, libraries] = [0, 0];
		for (const module of this.ranked)
			module.colour = module.isOwn
				? `own-${Math.min(own++, OWN_COLOURS - 1)}`
				: `library-${Math.min(libraries++, LIBRARY_COLOURS - 1)}`;
	}

	/** The CSS classes of a flame graph's box. @param {number} func -1 for the root. */
	classesOf(func) {
		return `${this.names.functions[func]?.kind ?? "marker"} ${this.moduleOfFunction[func]?.colour ?? ""}`;
	}

	/** @param {number[]} functions Those of the boxes that are drawn. */
	legend(functions) {
		const inSight = new Set(functions.map((func) => this.moduleOfFunction[func]));
		const group = (/** @type {string} */ title, /** @type {boolean} */ isOwn) => {
			const modules = this.ranked.filter((module) => module.isOwn === isOwn && inSight.has(module));
			const keys = [...new Set(modules.map(({ colour }) => colour))].map((colour) => {
				const [{ name }, ...others] = modules.filter((module) => module.colour === colour);
				return legendKey(colour, others.length ? `${name} and ${others.length} more` : name);
			});
			return keys.length > 0 && div("legend", span("faint", title), keys);
		};
		const hasRuntime = functions.some((func) => this.names.functions[func]?.kind === "runtime");
		const runtime = hasRuntime && legendKey("runtime", "runtime");
		return div("legend", group("Own code:", true), group("Libraries:", false), runtime);
	}
}
