/* hidden.h: removes from a report's messages the folders that hold the files of an info:hidden run. */
#ifndef HL_MODEL_HIDDEN_H
#define HL_MODEL_HIDDEN_H

#include "report/model/run.h"

/* Adds the folder of a file to the set. The path may be NULL. */
void hl_hidden_add_folder(struct hl_strings *folders, const char *path);
/* Adds the folders of each process that ran with info:hidden. False if there is no such process. */
bool hl_hidden_add_run(struct hl_strings *folders, const struct hl_run *run);

/* Takes the folders out of each path in a message, in place. */
void hl_hidden_strip(const struct hl_strings *folders, char *message);
void hl_hidden_strip_all(const struct hl_strings *folders, struct hl_string_list *messages);

#endif
