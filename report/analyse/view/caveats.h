/* caveats.h: what the user must know to read a process's figures rightly. */
#ifndef HL_ANALYSE_VIEW_CAVEATS_H
#define HL_ANALYSE_VIEW_CAVEATS_H

#include "report/model/process.h"

/* Adds whole sentences. There are none for a process that exited and lost nothing. */
void hl_caveats_of(const struct hl_process *process, struct hl_string_list *notes);
/* For a view without details: why it has none. */
void hl_caveats_of_no_stacks(const struct hl_process *view, struct hl_string_list *notes);

#endif
