/* command_chunk.h: keeps the command line in the profile up to date. Under info:hidden there is none. */
#ifndef HL_STORE_COMMAND_CHUNK_H
#define HL_STORE_COMMAND_CHUNK_H

#include <stdbool.h>

/* For a process that has no profile yet. */
void hl_command_chunk_reset(void);
/* While the profile is made. */
void hl_command_chunk_add(void);

/* True if the program had changed its arguments, and the chunk was rewritten. Otherwise it costs one memcmp.
 * Threads: any. It takes hl_storage_lock if that is free, and else leaves the work to the next call. */
bool hl_command_chunk_update(void);

#endif
