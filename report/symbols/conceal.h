/* conceal.h: keeps folders out of what the binaries of an info:hidden run add to its profile. */
#ifndef HL_SYMBOLS_CONCEAL_H
#define HL_SYMBOLS_CONCEAL_H

#include "report/model/names.h"
#include "report/symbols/search.h"

/* These return interned text, and NULL for NULL. */

/* The file's name. A system header keeps as much of its path as shows that it is one. */
const char *hl_conceal_source(struct hl_strings *strings, const char *file);
/* A note, without the folders that were searched. */
const char *hl_conceal_note(struct hl_strings *strings, const struct hl_search *search, const char *note);

void hl_conceal_book(struct hl_strings *strings, const struct hl_search *search, struct hl_name_book *book);

#endif
