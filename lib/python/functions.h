/* functions.h: numbers Python's functions and their lines by name, so that code which is compiled again and
 * again has the same frames each time. Threads: all calls need hl_frames_lock. Failure is 0. */
#ifndef HL_PYTHON_FUNCTIONS_H
#define HL_PYTHON_FUNCTIONS_H

#include "common/format/python.h"

/* Along with the numbers of frames. */
void hl_functions_reset(void);

/* Of a live code object. */
uint32_t hl_functions_number(const char *code);
/* As frames.h numbers them. Where the budget is short, it has no line, or is that of unlisted code. */
uint32_t hl_functions_frame(uint32_t function, uint32_t line);

/* Its strings are numbers for the next call. */
struct hl_function_entry hl_functions_entry(uint32_t function);
const char *hl_functions_string(uint32_t number);

#endif
