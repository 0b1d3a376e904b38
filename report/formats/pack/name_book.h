/* name_book.h: encodes and decodes the symbol names of packs and the name cache
 * (docs/reference/pack-format.md). */
#ifndef HL_FORMATS_PACK_NAME_BOOK_H
#define HL_FORMATS_PACK_NAME_BOOK_H

#include "report/formats/bytes.h"
#include "report/model/names.h"

void hl_name_book_encode(const struct hl_name_book *book, struct hl_bytes *bytes);
/* Encodes a book that has only this build. */
void hl_name_book_encode_build(const struct hl_build_names *build, struct hl_bytes *bytes);

/* Fills an empty book from untrusted bytes. False if they are not valid: the book is then empty again. */
bool hl_name_book_decode(const struct hl_bytes *bytes, struct hl_strings *strings, struct hl_name_book *book);

#endif
