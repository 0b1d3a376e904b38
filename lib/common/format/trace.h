/* trace.h: the layout of NAME.hltrace, which lies beside NAME.hlprof. Everything is little-endian.
 *
 * A header, then events. To read: refuse another version. The trace is a stale one unless run_id, pid and
 * start_unix_ns are the profile's. Take event_count events, which is published after each of them; the file
 * may be longer, and is shorter only if it was damaged. Read the header before the profile, so that the nodes
 * are there. A profile that is written only now and then may still lack some: their stacks are unknown.
 *
 * Events are in an order in which an address is freed before it is allocated again, and times never fall. A
 * forked child also frees blocks that its parent allocated. Calls that failed are left out. */
#ifndef HL_COMMON_FORMAT_TRACE_H
#define HL_COMMON_FORMAT_TRACE_H

#include <stdint.h>

#define HL_TRACE_MAGIC "\x89HLTRAC\n"
#define HL_TRACE_SUFFIX ".hltrace"
enum { HL_TRACE_MAGIC_SIZE = 8, HL_TRACE_VERSION = 1 };

enum hl_trace_flag {
	HL_TRACE_BUFFERED = 1 << 0, /* the end is missing unless the process ended in order */
};

struct hl_trace_header {
	char magic[HL_TRACE_MAGIC_SIZE];
	uint32_t version;
	uint32_t header_size; /* where the first event starts */
	uint64_t run_id, start_unix_ns;
	int32_t pid;
	uint32_t event_size; /* a later writer may append fields */
	uint64_t event_count;
	uint64_t lost_count; /* missing events, such as those of a handler that interrupted a hook */
	uint32_t stop_errno; /* if not 0, why the trace ends early */
	uint32_t flags;      /* enum hl_trace_flag */
};

enum hl_trace_call {
	HL_TRACE_MALLOC = 1, /* also calloc, new, the aligned ones, and realloc of NULL */
	HL_TRACE_REALLOC = 2,
	HL_TRACE_FREE = 3, /* also delete, and realloc to size 0 */
	HL_TRACE_MMAP = 4,
	HL_TRACE_MREMAP = 5,
	HL_TRACE_MUNMAP = 6,
};

struct hl_trace_event {
	uint64_t time_ns;     /* on the profile's clock */
	uint64_t address;     /* what was allocated; for free and munmap, what was released */
	uint64_t size;        /* as requested; 0 for free */
	uint64_t usable_size; /* as the profile counts it */
	/* What realloc and mremap released, and its usable size. Else 0. */
	uint64_t old_address, old_size;
	int32_t tid;
	uint32_t thread; /* a thread entry of the profile, or 0 */
	uint32_t node;   /* the stack; 0 for free and munmap, and if it could not be stored */
	uint32_t call;   /* enum hl_trace_call */
};

_Static_assert(sizeof(struct hl_trace_header) == 64, "the file format fixes this size");
_Static_assert(sizeof(struct hl_trace_event) == 64, "the file format fixes this size");

#endif
