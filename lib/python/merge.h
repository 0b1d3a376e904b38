/* merge.h: the stack merge, which makes one list of a thread's native and Python frames. It can take any
 * stack; stack.c remembers levels to avoid it in the usual case. Threads and signals: as in
 * unwind/stack.h. */
#ifndef HL_PYTHON_MERGE_H
#define HL_PYTHON_MERGE_H

#include "unwind/stack.h"

/* Numbers of frames, innermost first. */
struct hl_stack_merge {
	uint32_t *frames;
	uint32_t count, room;
	uint32_t marker; /* for the root: why the list ends early, or 0 */
	bool has_failed; /* for lack of memory */
};

/* These add frames to the list. `native` is the innermost level of a capture, and `frame` a Python frame. */

void hl_stack_merge_frame(struct hl_stack_merge *merge, uint32_t number);

/* The native frames. With `folds_interpreter`, one frame stands for all of the interpreter's. */
void hl_stack_merge_native(struct hl_stack_merge *merge, const struct hl_level *native,
                           bool folds_interpreter);

/* The innermost function of an extension, after any functions of the C or C++ runtime that it called.
 * `is_pythons_call` says that the call came through one of Python's allocators. */
void hl_stack_merge_extension(struct hl_stack_merge *merge, const struct hl_level *native,
                              bool is_pythons_call);

/* The Python frames from `frame` outwards. */
void hl_stack_merge_python(struct hl_stack_merge *merge, const char *frame);

/* Each call of the evaluation loop gives way to the Python frames that it runs. */
void hl_stack_merge_mixed(struct hl_stack_merge *merge, const struct hl_level *native, const char *frame);

#endif
