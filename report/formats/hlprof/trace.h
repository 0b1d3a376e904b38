/* trace.h: reads a .hltrace file, event by event. It is untrusted and may still be growing. */
#ifndef HL_FORMATS_HLPROF_TRACE_H
#define HL_FORMATS_HLPROF_TRACE_H

#include "common/format/trace.h"
#include "report/util/error.h"

#include <stdio.h>

enum { HL_TRACE_EVENT_SIZE_LIMIT = 1024 };

struct hl_trace {
	FILE *stream;
	const char *path;
	struct hl_trace_header header;
	uint64_t events_read;
};

/* `path` must outlive it. Close it either way. */
int hl_trace_open(struct hl_trace *trace, const char *path, struct hl_error *error);
void hl_trace_close(struct hl_trace *trace);

/* Returns 1 with an event, and 0 after the last. */
int hl_trace_next(struct hl_trace *trace, struct hl_trace_event *event, struct hl_error *error);

#endif
