/* capture.h: takes a native stack in the way that the settings ask for. python/stack.h adds Python's frames.
 * Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_CAPTURE_H
#define HL_UNWIND_CAPTURE_H

#include "unwind/stack.h"

/* Whether hl_capture_by_unwinding does just what hl_stack_capture does. */
bool hl_capture_unwinds_plainly(void);

/* Whether stacks come from the calls that -finstrument-functions adds. */
bool hl_capture_uses_calls(void);

/* Loads what capturing needs. Call it once, outside any hook. */
void hl_capture_prepare(void);

/* How many frames a thread's struct hl_stack needs room for. */
uint32_t hl_capture_depth(void);

/* These work as hl_stack_capture does, but after stack:skip, the level that they return is not the top
 * one. */
struct hl_level *hl_capture_native(struct hl_stack *stack, const struct hl_hook_frame *hook);
struct hl_level *hl_capture_by_unwinding(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* Makes a stack of nothing but `marker`, which says why there are no frames. */
struct hl_level *hl_capture_marker(struct hl_stack *stack, const struct hl_hook_frame *hook, uint32_t marker);

#endif
