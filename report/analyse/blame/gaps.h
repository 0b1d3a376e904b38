/* gaps.h: tells of shortened stacks that end before they reach the program's own code. The library cannot
 * tell templates from that code, so when its budget is nearly full, it may cut a stack too early. Nor
 * does it know the report's --skip-function and --own-code. */
#ifndef HL_ANALYSE_BLAME_GAPS_H
#define HL_ANALYSE_BLAME_GAPS_H

#include "report/model/details.h"
#include "report/model/stacks.h"

/* Adds a note with their costs, if there are any. */
void hl_gaps_note(const struct hl_stacks *stacks, struct hl_details *details);

#endif
