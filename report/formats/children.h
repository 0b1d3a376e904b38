/* children.h: matches what parents noted of their children with the processes that were read. A child that is
 * found learns how it ended. One that is not found is an unseen child of its parent. */
#ifndef HL_FORMATS_CHILDREN_H
#define HL_FORMATS_CHILDREN_H

#include "report/model/run.h"

/* Gives a process what its own files say of its end and of its children. It must have its exit_state. */
void hl_children_take(struct hl_process *process, uint32_t exit_code, const struct hl_child_entry *entries,
                      size_t count);

/* Once all inputs are read, and before any process is left out. Sets `exit` and `unseen_children`, and frees
 * the entries. The processes of a pack stay as they were packed. */
void hl_children_match(struct hl_run *run);

#endif
