/* thread_entries.h: gives a thread its place in the profile. A thread takes over the cells of an ended thread
 * of the same name, so that short-lived threads do not grow the file. Threads: any. */
#ifndef HL_TRACK_THREAD_ENTRIES_H
#define HL_TRACK_THREAD_ENTRIES_H

#include "track/cells.h"

void hl_thread_entries_reset(void);

/* Sets the calling thread's owner, and opens the tags that lead to `open`, which may be NULL. False if there
 * is no room for it in the profile. */
bool hl_thread_entries_assign(struct hl_thread *thread, const struct hl_tag *open);

/* Any thread has been given a name. Its entry takes the name, unless that would misname other threads or undo
 * the sharing. Then it moves to another owner when it next calls hl_thread_entries_follow_name. */
void hl_thread_entries_rename(pthread_t named, const char *name);
void hl_thread_entries_follow_name(struct hl_thread *thread);

#endif
