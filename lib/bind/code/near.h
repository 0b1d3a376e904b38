/* near.h: pages for stubs, within a direct jump of a binary's code. They replace no mapping, and are never in
 * the way of the brk heap or the main thread's stack. Threads: one at a time, while no library is being
 * unloaded. */
#ifndef HL_BIND_CODE_NEAR_H
#define HL_BIND_CODE_NEAR_H

#include "bind/code/machine.h"

/* Writable pages, from all of which a jump reaches all of `reached`. NULL if there are none. */
char *hl_near_map(struct hl_loaded_binary binary, struct hl_span reached, size_t size);

#endif
