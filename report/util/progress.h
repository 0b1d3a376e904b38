/* progress.h: one self-erasing line on stderr during long work. Nothing is drawn unless stderr is a terminal
 * and the work has lasted half a second. Not thread-safe. */
#ifndef HL_UTIL_PROGRESS_H
#define HL_UTIL_PROGRESS_H

#include <stddef.h>

/* Cheap enough for each turn of a loop. `what` is our own ASCII text. A total of 0 is unknown. */
void hl_progress(const char *what, size_t done, size_t total);

/* Erases the line. Call it before anything else is written to the terminal. */
void hl_progress_end(void);

/* Erases the line and draws no more, for when the terminal is about to get output that is not whole lines. */
void hl_progress_disable(void);

#endif
