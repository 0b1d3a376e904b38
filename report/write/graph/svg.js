// Zoom and search in the flame graph of svg.c. Without scripts, the picture is whole but still.
"use strict";
(() => {
	const MARGIN = 12,
		WIDTH = 1176,
		LETTER = 7.25;

	/** @param {string} id */
	const byId = (id) => /** @type {Element} */ (document.getElementById(id));

	/** In the order of a walk from the root. `start` and `width` are fractions of the whole. */
	const boxes = [...document.querySelectorAll("g.box")].map((group) => ({
		group,
		rectangle: group.children[1],
		label: group.children[2],
		name: group.getAttribute("data-name") ?? "",
		details: group.children[0].textContent ?? "",
		start: Number(group.getAttribute("data-start")),
		width: Number(group.getAttribute("data-width")),
	}));

	/**
	 * @param {string} name
	 * @param {number} pixels
	 */
	function fitted(name, pixels) {
		const room = Math.floor((pixels - 6) / LETTER),
			letters = [...name];
		return room < 3 ? "" : letters.length <= room ? name : letters.slice(0, room - 1).join("") + "…";
	}

	/** @param {{start: number, width: number}} chosen */
	function zoom(chosen) {
		for (const box of boxes) {
			const left = Math.max((box.start - chosen.start) / chosen.width, 0);
			const right = Math.min((box.start + box.width - chosen.start) / chosen.width, 1);
			const pixels = (right - left) * WIDTH;
			box.group.setAttribute("display", pixels > 0.01 ? "inline" : "none");
			box.rectangle.setAttribute("x", String(MARGIN + left * WIDTH));
			box.rectangle.setAttribute("width", String(Math.max(pixels, 0)));
			box.label.setAttribute("x", String(MARGIN + left * WIDTH + 3));
			box.label.textContent = fitted(box.name, pixels);
		}
	}

	/** @param {string} text */
	function search(text) {
		let share = 0,
			counted = 0;
		for (const box of boxes) {
			const matches = text !== "" && box.name.toLowerCase().includes(text.toLowerCase());
			box.group.classList.toggle("found", matches);
			// A match inside a match adds nothing.
			if (matches && box.start + box.width / 2 > counted) {
				share += box.width;
				counted = box.start + box.width;
			}
		}
		byId("search").textContent = text ? `${(100 * share).toFixed(1)}% match` : "Search";
	}

	const ask = () => search(prompt("Text in a function's or a file's name") ?? "");

	for (const box of boxes) {
		box.group.addEventListener("click", () => zoom(box));
		box.group.addEventListener("mouseover", () => {
			byId("status").textContent = fitted(box.details, WIDTH);
		});
	}
	byId("status").textContent = "Click a box to zoom in, and the top one to zoom out. The / key searches.";
	byId("search").textContent = "Search";
	byId("search").addEventListener("click", ask);
	window.addEventListener("keydown", (event) => {
		if (event.key === "/") {
			event.preventDefault();
			ask();
		} else if (event.key === "Escape") {
			search("");
			zoom({ start: 0, width: 1 });
		}
	});
})();
