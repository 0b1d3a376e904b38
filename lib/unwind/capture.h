/* capture.h: takes a stack in the way that the settings ask for. Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_CAPTURE_H
#define HL_UNWIND_CAPTURE_H

#include "python/interpreter.h"

/* Whether hl_stack_capture does just the same. */
bool hl_capture_is_plain(void);

/* Whether stacks come from the calls that -finstrument-functions adds. */
bool hl_capture_uses_calls(void);

/* Starts with no frames known. */
void hl_capture_reset(hl_module_watcher *watch);

/* For the watcher. */
enum hl_python_find hl_capture_find_python(const struct hl_loaded_module *module);

/* Loads what capturing needs. Call it once, outside any hook. */
void hl_capture_prepare(void);

/* The frames that a thread's stack needs room for. */
uint32_t hl_capture_depth(void);

/* As hl_stack_capture, but the level need not be the top one. */
struct hl_level *hl_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

#endif
