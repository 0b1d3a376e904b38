/* runtime.h: tells the frames that only pass a request on from the code that wanted the memory. */
#ifndef HL_ANALYSE_BLAME_RUNTIME_H
#define HL_ANALYSE_BLAME_RUNTIME_H

#include "report/model/stacks.h"

/* A language's runtime or standard library, a system header, an allocator, or a wrapper of malloc. */
bool hl_frame_is_runtime(const struct hl_frame *frame);

/* Unlike hl_frame_is_runtime, these ignore --own-code. */
bool hl_module_is_runtime(const char *module);
bool hl_frame_is_openmp_runtime(const struct hl_frame *frame);

#endif
