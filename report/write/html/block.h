/* block.h: the page's data. A block is JSON, deflated and in base64, so no text in it can be taken for
 * markup, and the page unpacks only the blocks it shows. page/types.js describes what they hold. */
#ifndef HL_WRITE_HTML_BLOCK_H
#define HL_WRITE_HTML_BLOCK_H

#include "report/util/emitter.h"

/* A block must not be moved while it is open. */
struct hl_block {
	struct hl_emitter out; /* takes the members of one object */
	char *text;
	size_t size;
};

void hl_block_open(struct hl_block *block);
/* Writes the block to the page as an element, and returns about how many bytes that took. */
size_t hl_block_close(struct hl_block *block, const char *id, FILE *page);

/* Like hl_emit_object, with a first member "": 0 that the page skips. */
void hl_block_object(struct hl_emitter *out, const char *key);

#endif
