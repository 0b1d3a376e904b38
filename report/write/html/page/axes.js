// The axes of the timeline and of a job's bars.

const SIZE_STEPS = Array.from({ length: 64 }, (_, power) => 2 ** power);
const TIME_STEPS = Array.from({ length: 48 }, (_, i) => [1, 2, 5][i % 3] * 10 ** (Math.floor(i / 3) - 6));

/** The ticks from 0 to `end`, at the smallest step that makes at most `most` intervals. @param {number} end @param {number[]} steps In rising order. @param {number} most */
function ticksTo(end, steps, most) {
	const step = steps.find((candidate) => end / candidate <= most) ?? end;
	return Array.from({ length: Math.floor(end / step) + 1 }, (_, i) => i * step);
}

/** A chart's horizontal grid lines, labelled in bytes. @param {number} top The bytes at its upper edge. */
function sizeLevels(top, most = 5) {
	return ticksTo(top, SIZE_STEPS, most).map((bytes) =>
		html("div", { class: "level", style: `bottom:${percent(bytes / top)}` }, span("", formatRoundSize(bytes))),
	);
}
