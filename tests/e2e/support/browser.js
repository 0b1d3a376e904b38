// Lets the Python tests drive a browser: node browser.js chromium|firefox EXECUTABLE light|dark
// Each line of input is the name of an action and its arguments. Each line of output has the result, and the
// console messages, errors and requests since the line before.
const readline = require("node:readline");
const puppeteer = require("puppeteer-core");

const PATIENCE_MS = 150000;

/** For each browser, how it starts without using the network, on a desktop that is light or dark. */
const LAUNCH_OPTIONS = {
	chromium: (isDark) => ({
		browser: "chrome",
		pipe: true,
		args: [
			...["--disable-gpu", "--disable-quic", "--disable-component-update"],
			`--blink-settings=preferredColorScheme=${isDark ? 0 : 1}`,
			// Chromium's sandbox refuses root, and does not start in many containers.
			"--no-sandbox",
		],
	}),
	firefox: (isDark) => ({
		browser: "firefox",
		extraPrefsFirefox: { "network.dns.disabled": true, "ui.systemUsesDarkTheme": Number(isDark) },
	}),
};

/**
 * Runs in the page. Besides CSS, a selector may have :text-is("all of its text") and :has-text("some of it").
 * Returns the first element that matches.
 */
function findElement(selector) {
	const marked = [];
	const css = selector.replace(/:(text-is|has-text)\(("(?:\\.|[^"\\])*")\)/g, (_, test, quoted, position) => {
		const [mark, wanted] = [`data-found-${position}`, JSON.parse(quoted)];
		for (const element of document.querySelectorAll(".page *")) {
			const text = element.textContent.trim();
			if (test === "text-is" ? text !== wanted : !text.includes(wanted)) continue;
			element.setAttribute(mark, "");
			marked.push([element, mark]);
		}
		return `[${mark}]`;
	});
	const found = document.querySelector(css);
	for (const [element, mark] of marked) element.removeAttribute(mark);
	if (!found) throw new Error(`nothing matches ${selector}`);
	return found;
}

/** Runs in the page. Scrolls to the element if a click would miss it, and returns where to click. */
function pointAt(element) {
	for (const block of ["nearest", "center"]) {
		element.scrollIntoView({ block, inline: "nearest" });
		const { left, top, width, height } = element.getClientRects()[0];
		const point = [left + width / 2, top + height / 2];
		if (element.contains(document.elementFromPoint(...point))) return point;
	}
	throw new Error(`something covers ${element.outerHTML}`);
}

function actionsOn(page) {
	const { keyboard, mouse } = page;
	const withElement = (selector, act) => page.evaluate(`(${act})((${findElement})(${JSON.stringify(selector)}))`);
	// The page saves its history's entry as it is left, which the driver can take for the end of the navigation.
	async function load(navigate) {
		await page.evaluate("window.isLeft = true");
		await navigate();
		const test = '!window.isLeft && location.protocol === "file:" && document.readyState === "complete"';
		const hasLoaded = () => page.evaluate(test).catch(() => false);
		for (const end = Date.now() + PATIENCE_MS; !(await hasLoaded()); )
			if (Date.now() > end) throw new Error("the page does not load");
	}
	return {
		goto: (url) => load(() => page.goto(url)),
		reload: () => load(() => page.reload()),
		resize: (width, height) => page.setViewport({ width, height }),
		evaluate: (expression) => page.evaluate(expression),
		screenshot: (path, fullPage) => page.screenshot({ path, fullPage }),
		focus: (selector) => withElement(selector, (element) => element.focus()),
		click: async (selector) => mouse.click(...(await withElement(selector, pointAt))),
		move: (x, y) => mouse.move(x, y),
		down: () => mouse.down(),
		up: () => mouse.up(),
		/** Only the last letter is typed, since the page is drawn again for each. */
		async fill(selector, text) {
			const start = JSON.stringify(text.slice(0, -1) || " ");
			await withElement(selector, `(field) => { field.focus(); field.value = ${start}; }`);
			if (text.length <= 1) await keyboard.press("Backspace");
			await keyboard.type(text.slice(-1));
		},
		/** "Enter", or "Shift+Home" */
		async press(combination) {
			const keys = combination.split("+");
			for (const key of keys) await keyboard.down(key);
			for (const key of keys.reverse()) await keyboard.up(key);
		},
	};
}

async function main([name, executablePath, theme]) {
	const browser = await puppeteer.launch({
		executablePath,
		timeout: PATIENCE_MS,
		...LAUNCH_OPTIONS[name](theme === "dark"),
	});
	const page = await browser.newPage();
	const actions = actionsOn(page);
	const incidents = [];
	page.setDefaultTimeout(PATIENCE_MS);
	page.on("console", (message) => incidents.push(`console: ${message.text()}`));
	page.on("pageerror", (error) => incidents.push(`error: ${error.stack}`));
	page.on("dialog", (dialog) => incidents.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
	page.on("request", (request) => {
		const url = request.url();
		const isOpening = request.isNavigationRequest() && url.startsWith("file:") && !request.frame().parentFrame();
		if (!isOpening && url !== "data:,") incidents.push(`request: ${url}`);
	});
	for await (const line of readline.createInterface({ input: process.stdin })) {
		const [action, ...values] = JSON.parse(line);
		const answer = await actions[action](...values).then(
			(value) => ({ value: action === "evaluate" ? value : null }),
			(error) => ({ error: String(error) }),
		);
		console.log(JSON.stringify({ ...answer, incidents: incidents.splice(0) }));
	}
	await browser.close();
}

main(process.argv.slice(2));
