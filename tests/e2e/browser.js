// Lets the Python tests drive Chromium. Each line of input is a method of Playwright's page, such as "mouse.down",
// and its arguments. Each line of output has the result, and the errors and requests since the line before.
const readline = require("node:readline");
const { chromium } = require("playwright-core");

async function main() {
	const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
	const browser = await chromium.launch({ executablePath: process.argv[2], args });
	const page = await browser.newPage();
	const incidents = [];
	page.setDefaultTimeout(20000);
	page.on("console", (message) => incidents.push(`console: ${message.text()}`));
	page.on("pageerror", (error) => incidents.push(`error: ${error.stack}`));
	page.on("dialog", (dialog) => incidents.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
	page.on("request", (request) => {
		const isOpening =
			request.isNavigationRequest() && request.url().startsWith("file:") && !request.frame().parentFrame();
		if (!isOpening) incidents.push(`request: ${request.url()}`);
	});
	for await (const line of readline.createInterface({ input: process.stdin })) {
		const [path, ...values] = JSON.parse(line);
		const names = path.split(".");
		const owner = names.length > 1 ? page[names[0]] : page;
		const answer = await owner[names.at(-1)](...values).then(
			(value) => ({ value: path === "evaluate" ? value : null }),
			(error) => ({ error: String(error) }),
		);
		console.log(JSON.stringify({ ...answer, incidents: incidents.splice(0) }));
	}
	await browser.close();
}

main();
