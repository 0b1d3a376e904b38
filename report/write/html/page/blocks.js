// Unpacks the blocks of data that the page carries.

/** @param {string | number} id */
function blockOf(id) {
	return document.getElementById(`data-${id}`);
}

/** @param {string | number} id @returns {Promise<any>} */
async function readBlock(id) {
	const letters = atob(blockOf(id)?.textContent ?? "");
	const bytes = new Uint8Array(letters.length);
	for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
	const inflater = new DecompressionStream("deflate");
	const writer = inflater.writable.getWriter();
	// An error of the writer is ignored, since the reader gets it too.
	writer
		.write(bytes)
		.then(() => writer.close())
		.catch(() => {});
	// With a Response, Firefox would report such an error as uncaught, and not say what it is.
	const reader = inflater.readable.pipeThrough(new TextDecoderStream()).getReader();
	let text = "";
	for (let part = await reader.read(); !part.done; part = await reader.read()) text += part.value;
	return JSON.parse(text);
}
