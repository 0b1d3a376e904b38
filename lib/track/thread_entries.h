/* thread_entries.h: gives each thread its entry in the profile, and with it a cell owner. A new thread takes
 * over those of an ended thread of the same name, so that short-lived threads do not grow the file. Threads:
 * any. */
#ifndef HL_TRACK_THREAD_ENTRIES_H
#define HL_TRACK_THREAD_ENTRIES_H

#include "track/cells.h"

void hl_thread_entries_reset(void);

/* Sets the calling thread's owner, and opens the tags that lead to `open`, which may be NULL. False if there
 * is no room for it in the profile. */
bool hl_thread_entries_assign(struct hl_thread *thread, const struct hl_tag *open);

/* Call it when any thread was given a name. The thread's entry is renamed, unless other threads have used
 * that entry or an idle entry already has the name. In those cases the thread moves to another entry in its
 * next hl_thread_entries_follow_name. */
void hl_thread_entries_rename(pthread_t named, const char *name);
void hl_thread_entries_follow_name(struct hl_thread *thread);

#endif
