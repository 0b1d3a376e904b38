/* runtime.h: tells the code that wanted the memory from the frames that only pass its request on, and from
 * the start-up code that begins every stack. */
#ifndef HL_ANALYSE_BLAME_RUNTIME_H
#define HL_ANALYSE_BLAME_RUNTIME_H

#include "report/model/stacks.h"

/* A language's runtime or standard library, a system header, an allocator, or a wrapper of malloc. */
bool hl_frame_is_runtime(const struct hl_frame *frame);

/* Unlike hl_frame_is_runtime, these ignore --own-code. */
bool hl_module_is_runtime(const char *module);
bool hl_frame_is_openmp_runtime(const struct hl_frame *frame);

bool hl_frame_is_in_loader(const struct hl_frame *frame);
/* libc, or another library of glibc such as libpthread. */
bool hl_frame_is_in_libc(const struct hl_frame *frame);

/* Whether the frame may be start-up code, which leads to main, a thread's function or a constructor. It
 * really is only if all its callers pass this test too, and some frame further in does not. */
bool hl_frame_may_be_startup(const struct hl_frame *frame);

#endif
