/* block.h: the page's data. A block is JSON, deflated and in base64, so no text in it can be taken for
 * markup, and the page unpacks only those that are looked at. html/types.js describes what they hold. */
#ifndef HL_WRITE_HTML_BLOCK_H
#define HL_WRITE_HTML_BLOCK_H

#include "report/write/json/values.h"

/* It must not be moved while it is open. */
struct hl_block {
	FILE *out; /* takes the members of one object, each with a comma before it */
	char *text;
	size_t size;
};

void hl_block_open(struct hl_block *block);
/* Writes it to the page as an element, and returns about how many bytes that took. */
size_t hl_block_close(struct hl_block *block, const char *id, FILE *page);

/* Takes the value over. */
void hl_block_add(FILE *out, const char *key, json_t *value);
/* For the lists that are too long for Jansson. */
void hl_block_add_numbers(FILE *out, const char *key, const int64_t *numbers, size_t count);
/* The members up to the end belong to an inner object. */
void hl_block_begin_object(FILE *out, const char *key);
void hl_block_end_object(FILE *out);

#endif
