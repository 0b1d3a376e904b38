/* trace_file.h: the way of events to NAME.hltrace. Where the profile is mapped, so is a window of the trace,
 * and a kill loses nothing. Elsewhere events are written in batches. No descriptor stays open. A
 * file that was truncated or overwritten is left alone from then on. Threads: one
 * at a time, but for hl_trace_file_note_loss. */
#ifndef HL_STORE_TRACE_FILE_H
#define HL_STORE_TRACE_FILE_H

#include "common/format/trace.h"

#include <stdbool.h>

/* For a new profile. The file is made at the first event, when the profile's name is certain. */
void hl_trace_file_reset(void);

void hl_trace_file_add(const struct hl_trace_event *event);
void hl_trace_file_note_loss(void);

/* Brings the file up to date and to its size. Events may still follow. */
void hl_trace_file_flush(void);

/* Renames it to lie beside that profile. */
void hl_trace_file_move(const char *profile);

/* As hl_damage_repair, for the trace, which then ends. Safe in a signal handler. */
bool hl_trace_file_repair(const void *address);

/* In a forked child: nothing more reaches the parent's file, not even from an interrupted call. */
void hl_trace_file_abandon(void);

#endif
