/* selection.h: whether filter:exe and filter:ranks choose this program image. */
#ifndef HL_BASE_SELECTION_H
#define HL_BASE_SELECTION_H

#include <stdbool.h>

/* Only at start, once the program and the settings are read. `rank` is -1 for none. */
bool hl_selection_includes(int rank);

#endif
