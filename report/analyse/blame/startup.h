/* startup.h: the C library and the loader, whose frames begin every stack. */
#ifndef HL_ANALYSE_BLAME_STARTUP_H
#define HL_ANALYSE_BLAME_STARTUP_H

#include "report/model/stacks.h"

bool hl_frame_is_in_loader(const struct hl_frame *frame);
/* With the libraries that glibc is split into. */
bool hl_frame_is_in_libc(const struct hl_frame *frame);

/* Whether it may be one of those that lead to main, a thread's function or a constructor. It is one if all
 * its callers are too, and something else is called in the end. */
bool hl_frame_may_be_startup(const struct hl_frame *frame);

#endif
