/* conceal.h: for a run with info:hidden, removes the folders from the names and notes that binaries give. */
#ifndef HL_SYMBOLS_CONCEAL_H
#define HL_SYMBOLS_CONCEAL_H

#include "report/model/names.h"

/* These return interned text, and NULL for NULL. */

/* The file's name. A system header keeps enough of its path to be recognised as one. */
const char *hl_conceal_source(struct hl_strings *strings, const char *file);
const char *hl_conceal_function(struct hl_strings *strings, const char *function);
const char *hl_conceal_note(struct hl_strings *strings, const char *note);

void hl_conceal_book(struct hl_strings *strings, struct hl_name_book *book);

#endif
