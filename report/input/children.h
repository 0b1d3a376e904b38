/* children.h: matches the entries that parents kept of their children (common/format/child_entry.h) with
 * the processes that were read. A child that is found learns how it ended. One that is not found becomes an
 * unseen child of its parent. */
#ifndef HL_INPUT_CHILDREN_H
#define HL_INPUT_CHILDREN_H

#include "report/model/run.h"

/* Call it once all inputs are read, and before any process is left out. It sets each process's `exit` and
 * `unseen_children`, and frees the entries. The processes of a pack stay as they were packed. */
void hl_children_match(struct hl_run *run);

#endif
