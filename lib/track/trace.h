/* trace.h: every event, in a file of its own. */
#ifndef HL_TRACK_TRACE_H
#define HL_TRACK_TRACE_H

/* For a new profile. */
void hl_trace_reset(void);
/* At exit, and before an exec, which may fail. */
void hl_trace_flush(void);

#endif
