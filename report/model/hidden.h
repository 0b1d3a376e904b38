/* hidden.h: keeps the folders of an info:hidden run out of its report: those of its files, which messages
 * name, and those in the names and notes that its binaries give. */
#ifndef HL_MODEL_HIDDEN_H
#define HL_MODEL_HIDDEN_H

#include "report/model/names.h"
#include "report/model/run.h"

/* Adds the folder of a file to the set. The path may be NULL. */
void hl_hidden_add_folder(struct hl_strings *folders, const char *path);
/* Adds the folders of each process that ran with info:hidden. False if there is no such process. */
bool hl_hidden_add_run(struct hl_strings *folders, const struct hl_run *run);

/* Takes the folders out of each path in a message, in place. */
void hl_hidden_strip(const struct hl_strings *folders, char *message);
void hl_hidden_strip_all(const struct hl_strings *folders, struct hl_string_list *messages);

/* The functions below return interned text, and NULL for NULL. */

/* The file's name. A system header keeps enough of its path to be recognised as one. */
const char *hl_hidden_strip_source(struct hl_strings *strings, const char *file);
const char *hl_hidden_strip_function(struct hl_strings *strings, const char *function);
const char *hl_hidden_strip_note(struct hl_strings *strings, const char *note);

void hl_hidden_strip_book(struct hl_strings *strings, struct hl_name_book *book);

#endif
