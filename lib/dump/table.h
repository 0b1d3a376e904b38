/* table.h: the profile's table of dumps. Threads: one at a time, which holds the dumps' lock and none that
 * comes after it, and is not in an update (track/peak.h). */
#ifndef HL_DUMP_TABLE_H
#define HL_DUMP_TABLE_H

#include "common/format/dump.h"

#include <stdbool.h>

/* For a new profile. */
void hl_dumps_reset(void);

/* Returns the number, or 0 if it could not be stored. `label` and `visit` may be NULL. `visit` is called
 * while the cells are as the dump has them, and hl_storage_lock is held. */
uint32_t hl_dumps_add(const char *reason, const char *label, void (*visit)(void));

bool hl_dumps_exist(void);

#endif
