/* hidden.h: keeps out of a report the folders in which the files of an info:hidden run lie. */
#ifndef HL_MODEL_HIDDEN_H
#define HL_MODEL_HIDDEN_H

#include "report/model/run.h"

/* Adds the folder of a file to the set. The path may be NULL. */
void hl_hidden_add_folder(struct hl_strings *folders, const char *path);
/* Adds those of each process that is hidden. False if none is. */
bool hl_hidden_add_run(struct hl_strings *folders, const struct hl_run *run);

/* Takes the folders out of each path in a message, in place. */
void hl_hidden_strip(const struct hl_strings *folders, char *message);
void hl_hidden_strip_all(const struct hl_strings *folders, struct hl_string_list *messages);

#endif
