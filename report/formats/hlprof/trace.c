#include "report/formats/hlprof/trace.h"

#include <string.h>
#include <sys/stat.h>

static int check_header(const struct hl_trace *trace, uint64_t file_size, struct hl_error *error)
{
	const struct hl_trace_header *header = &trace->header;

	if (memcmp(header->magic, HL_TRACE_MAGIC, HL_TRACE_MAGIC_SIZE) != 0)
		return HL_FAIL(error, -EINVAL, "%s is not a heapline trace", trace->path);
	if (header->version != HL_TRACE_VERSION)
		return HL_FAIL(error, -EINVAL,
		               "%s is a trace of version %u, and this heapline-report reads version %d",
		               trace->path, header->version, HL_TRACE_VERSION);
	if (header->header_size < sizeof *header || header->event_size < sizeof(struct hl_trace_event) ||
	    header->event_size > HL_TRACE_EVENT_SIZE_LIMIT)
		return HL_FAIL(error, -EINVAL, "%s is damaged: its header has an impossible size",
		               trace->path);
	if (header->header_size > file_size ||
	    header->event_count > (file_size - header->header_size) / header->event_size)
		return HL_FAIL(error, -EINVAL, "%s is cut short", trace->path);
	return 0;
}

int hl_trace_open(struct hl_trace *trace, const char *path, struct hl_error *error)
{
	struct stat status;

	*trace = (struct hl_trace){ .path = path };
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return HL_FAIL(error, -EINVAL, "%s is not a regular file", path);
	trace->stream = fopen(path, "rbe");
	if (!trace->stream)
		return hl_fail_errno(error, "open", path);
	/* The size comes second: the file grows before the count does. */
	if (fread(&trace->header, sizeof trace->header, 1, trace->stream) != 1 ||
	    fstat(fileno(trace->stream), &status) != 0)
		return HL_FAIL(error, -EINVAL, "%s is cut short", path);
	int result = check_header(trace, (uint64_t)status.st_size, error);
	if (result == 0 && fseeko(trace->stream, trace->header.header_size, SEEK_SET) != 0)
		return hl_fail_errno(error, "read", path);
	return result;
}

void hl_trace_close(struct hl_trace *trace)
{
	if (trace->stream)
		fclose(trace->stream);
}

int hl_trace_next(struct hl_trace *trace, struct hl_trace_event *event, struct hl_error *error)
{
	char bytes[HL_TRACE_EVENT_SIZE_LIMIT];

	if (trace->events_read == trace->header.event_count)
		return 0;
	if (fread(bytes, trace->header.event_size, 1, trace->stream) != 1)
		return HL_FAIL(error, -EINVAL, "%s is cut short", trace->path);
	memcpy(event, bytes, sizeof *event);
	trace->events_read++;
	/* This also ends at once a file that is one large hole. */
	if (!event->call)
		return HL_FAIL(error, -EINVAL, "%s is damaged: an event is empty", trace->path);
	return 1;
}
