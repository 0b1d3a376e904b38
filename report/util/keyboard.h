/* keyboard.h: single keys from the terminal on standard input, which is left as it was found on every way
 * out: a return, a signal, or a stop and a continue. */
#ifndef HL_UTIL_KEYBOARD_H
#define HL_UTIL_KEYBOARD_H

#include <stdbool.h>
#include <stdint.h>

/* False if there is no terminal, or this is a background job. Waiting works all the same. */
bool hl_keyboard_open(void);
void hl_keyboard_close(void);

/* Returns a key, or 0 after that time or a change of the window. */
int hl_keyboard_wait(uint64_t nanoseconds);

#endif
