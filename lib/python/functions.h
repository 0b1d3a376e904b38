/* functions.h: numbers Python's functions and their lines by name, so that code which is compiled again and
 * again has the same frames each time. Threads: all calls need hl_frames_lock. Failure: 0 for lack of
 * memory. */
#ifndef HL_PYTHON_FUNCTIONS_H
#define HL_PYTHON_FUNCTIONS_H

#include "common/format/python.h"

/* Call it whenever the numbers of frames are reset. */
void hl_functions_reset(void);

/* The number of the function of a live code object. */
uint32_t hl_functions_number(const char *code);
/* The frame of a line, as unwind/frames.h numbers it. Where the quota is short, it is a frame without a line,
 * or the one for unlisted code. */
uint32_t hl_functions_frame(uint32_t function, uint32_t line);

/* The entry's strings are numbers for hl_functions_string. */
struct hl_function_entry hl_functions_entry(uint32_t function);
const char *hl_functions_string(uint32_t number);

#endif
