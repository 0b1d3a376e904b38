/* startup.h: the C library and the loader, whose frames begin every stack. */
#ifndef HL_ANALYSE_BLAME_STARTUP_H
#define HL_ANALYSE_BLAME_STARTUP_H

#include "report/model/stacks.h"

bool hl_frame_is_in_loader(const struct hl_frame *frame);
/* libc, or another library of glibc such as libpthread. */
bool hl_frame_is_in_libc(const struct hl_frame *frame);

/* Whether the frame may be start-up code, which leads to main, a thread's function or a constructor. It
 * really is only if all its callers pass this test too, and some frame further in does not. */
bool hl_frame_may_be_startup(const struct hl_frame *frame);

#endif
