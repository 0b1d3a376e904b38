/* filter.h: which processes are recorded. */
#ifndef HL_CONTROL_FILTER_H
#define HL_CONTROL_FILTER_H

#include <stdbool.h>

/* Once the place is known, for a new image and for a forked child. */
bool hl_filter_admits(void);

#endif
