/* trace_file.h: writes events to NAME.hltrace. Where the profile is mapped, so is a window of the trace, and
 * a kill loses nothing. Elsewhere events are written in batches. No descriptor stays open. A file that was
 * truncated or overwritten is left alone from then on. Threads: any. */
#ifndef HL_STORE_TRACE_FILE_H
#define HL_STORE_TRACE_FILE_H

#include "base/lock.h"
#include "common/format/trace.h"
#include "common/sys/compiler.h"

/* Orders the events. In the lock order, it comes after the start and finish locks, and before all others. */
extern HL_HIDDEN struct hl_lock hl_trace_lock;

/* For a new profile. The file is made at the first event, when the profile's name is certain. */
void hl_trace_reset(void);

/* Takes the lock, which hl_trace_file_add needs. If that fails, counts one event as lost. */
bool hl_trace_begin(void);
void hl_trace_file_add(const struct hl_trace_event *event);

/* At exit and before an exec: brings the file up to date, and trims it. Events may still follow. */
void hl_trace_flush(void);
/* Call it when the profile was renamed or copied to this path. The trace moves along. */
void hl_trace_follow(const char *profile);

/* As hl_damage_repair, for the trace, which then ends. Safe in a signal handler. */
bool hl_trace_file_repair(const void *address);

/* In a forked child: nothing more reaches the parent's file, not even from an interrupted call. */
void hl_trace_file_abandon(void);

#endif
