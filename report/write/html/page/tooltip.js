// The page's single tooltip, which follows the pointer.

const tooltip = {
	element: html("div", { class: "tooltip", role: "tooltip", hidden: true }),

	/** @param {{clientX: number, clientY: number}} at @param {...(Child | Child[])} children */
	show({ clientX, clientY }, ...children) {
		const GAP = 14;
		const { element } = this;
		element.replaceChildren(div("", ...children));
		element.hidden = false;
		const fitsBelow = clientY + GAP + element.offsetHeight < innerHeight;
		const left = Math.min(clientX + GAP, document.documentElement.clientWidth - element.offsetWidth - 4);
		element.style.left = `${Math.max(4, left)}px`;
		element.style.top = `${Math.max(4, fitsBelow ? clientY + GAP : clientY - GAP - element.offsetHeight)}px`;
	},

	hide() {
		this.element.hidden = true;
	},
};
