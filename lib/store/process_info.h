/* process_info.h: what the profile says about the process itself: its identity, settings, command line, leak
 * suppressions and number of descendants. Threads: any, once the profile is made. */
#ifndef HL_STORE_PROCESS_INFO_H
#define HL_STORE_PROCESS_INFO_H

#include "common/format/profile.h"

#include <stdbool.h>

/* Fills the header of a new profile. Under info:hidden, the command line is left out. */
void hl_process_info_store(struct hl_profile_header *header);

/* True if the program has changed its arguments and they were stored again. Otherwise it costs one memcmp. If
 * hl_storage_lock is busy, the work is left to the next call. */
bool hl_process_info_update_command(void);

void hl_process_info_store_suppressions(const char *text);

/* At exit, a run's root counts the run's other profiles, so that a report can tell when some are missing. */
void hl_process_info_count_descendants(void);

#endif
