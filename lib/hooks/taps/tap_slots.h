/* tap_slots.h: chooses the binaries that get taps (taps.h), and points their imports at them.
 * Threads: any. Signals: safe. Failure: a slot that cannot be written stays as it is. */
#ifndef HL_HOOKS_TAP_SLOTS_H
#define HL_HOOKS_TAP_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The code at `caller` has made a private mapping. Returns whether its binary has now mapped enough for taps.
 */
bool hl_tap_slots_note_mapping(uintptr_t caller, size_t size);

/* Whether the code is in such a binary. */
bool hl_tap_slots_cover(uintptr_t address);

#endif
