/* lent.h: finds the mappings of the program's that an allocator uses for its blocks.
 *
 * The program may have given it an arena, or the allocator may have mapped memory where no hook could tell
 * whose call that was. Those pages must count as the allocator's, or they would count twice.
 * Threads: any, in a process with a profile. Signals: safe. */
#ifndef HL_HOOKS_LENT_H
#define HL_HOOKS_LENT_H

#include <stddef.h>

/* For each block that starts on a page where none has been, and each large one. */
void hl_lent_note_block(const void *block, size_t size);

#endif
