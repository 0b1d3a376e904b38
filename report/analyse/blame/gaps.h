/* gaps.h: warns of shortened stacks that may have lost the frame to blame. When the stack quota is nearly
 * full, the library drops frames. It may drop the wrong ones, since it cannot tell the standard library's
 * templates from the program's code, and does not know the report's --skip-function and --own-code. */
#ifndef HL_ANALYSE_BLAME_GAPS_H
#define HL_ANALYSE_BLAME_GAPS_H

#include "report/model/profile/data.h"
#include "report/model/stacks.h"

/* Adds a note with the costs of such stacks, if there are any. */
void hl_gaps_note(const struct hl_stacks *stacks, struct hl_profile_data *data);

#endif
