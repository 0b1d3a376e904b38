// Figures for people, formatted as in the text report.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value @param {boolean} isSigned */
function signOf(value, isSigned) {
	return value < 0 ? "-" : value > 0 && isSigned ? "+" : "";
}

/** @param {number} bytes */
function formatSize(bytes, isSigned = false) {
	const size = Math.abs(bytes);
	if (size < 1024) return `${signOf(bytes, isSigned)}${Math.round(size)} B`;
	let unit = 1;
	while (Math.round((size * 10) / 1024 ** unit) >= 10240 && unit < UNITS.length - 1) unit++;
	const tenths = Math.round((size * 10) / 1024 ** unit);
	return `${signOf(bytes, isSigned)}${(tenths / 10).toFixed(1)} ${UNITS[unit]}`;
}

/** A size that needs no fraction, as on an axis. @param {number} bytes */
function formatRoundSize(bytes) {
	return formatSize(bytes).replace(".0 ", " ");
}

/** @param {number} count */
function formatCount(count, isSigned = false) {
	return signOf(count, isSigned) + GROUPED.format(Math.abs(count));
}

/** @param {number} seconds */
function formatSeconds(seconds) {
	return `${seconds.toFixed(3)} s`;
}

/** The unit of the time axis, and the seconds in that unit. @param {number} length Of the run. @returns {[string, number]} */
function timeUnitOf(length) {
	return length < 0.1 ? ["ms", 1e-3] : length < 600 ? ["s", 1] : length < 5 * 3600 ? ["min", 60] : ["h", 3600];
}

/** A moment, in a form that suits the axis. @param {number} seconds @param {number} length Of the run. */
function formatMoment(seconds, length) {
	const [unit] = timeUnitOf(length);
	if (unit === "ms") return `${(seconds * 1000).toFixed(3)} ms`;
	if (unit === "s") return formatSeconds(seconds);
	const milliseconds = Math.round(seconds * 1000);
	const minutes = Math.floor(milliseconds / 60000);
	const hours = minutes >= 60 ? `${Math.floor(minutes / 60)} h ` : "";
	return `${hours}${minutes % 60} min ${formatSeconds((milliseconds % 60000) / 1000)}`;
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
	return whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "";
}

/** @param {number} bytesPerSecond */
function formatRate(bytesPerSecond) {
	if (Math.abs(bytesPerSecond) >= 10) return `${formatSize(Math.trunc(bytesPerSecond), true)}/s`;
	return `${signOf(bytesPerSecond, true)}${Number(Math.abs(bytesPerSecond).toPrecision(2))} B/s`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun, plural = `${noun}s`) {
	return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** A Python package's __init__.py keeps its folder. @param {string} path */
function baseName(path) {
	const parts = path.split("/");
	return parts.slice(path.endsWith("/__init__.py") ? -2 : -1).join("/");
}

/**
 * Shows control characters, and those that turn the direction of text, as their bytes.
 * @param {string} text
 */
function printable(text) {
	return text.replace(/[^\P{Cc}\t]|[\u2028-\u202e\u2066-\u2069]/gu, (character) =>
		encodeURIComponent(character).toLowerCase().replace(/%/g, "\\x"),
	);
}

/** A text's FNV-1a hash, in base 36. @param {string} text */
function digestOf(text) {
	let hash = 0x811c9dc5;
	for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return (hash >>> 0).toString(36);
}

/** @param {Iterable<number>} numbers */
function sumOf(numbers) {
	let sum = 0;
	for (const number of numbers) sum += number;
	return sum;
}

/** The maximum, or 0 if that is greater. Math.max(...) overflows the stack on long lists. @param {Iterable<number>} numbers */
function greatestOf(numbers) {
	let greatest = 0;
	for (const number of numbers) if (number > greatest) greatest = number;
	return greatest;
}
