/* keyboard.h: single keys from the terminal on standard input. */
#ifndef HL_UTIL_KEYBOARD_H
#define HL_UTIL_KEYBOARD_H

#include <stdbool.h>
#include <stdint.h>

/* The terminal's settings are restored on exit, on a fatal signal and while the process is stopped. False if
 * there is no terminal, or this is a background job. hl_keyboard_wait then only sleeps. */
bool hl_keyboard_open(void);
void hl_keyboard_close(void);

/* Returns a key, or 0 if the time is up or the window was resized. */
int hl_keyboard_wait(uint64_t nanoseconds);

#endif
