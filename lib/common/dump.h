/* dump.h: a dump in the profile: a moment that is never merged away, with a number and a reason. */
#ifndef HL_COMMON_DUMP_H
#define HL_COMMON_DUMP_H

#include <stdint.h>

/* It is written after its moment. */
struct hl_dump_entry {
	uint64_t time_ns;                /* its moment's */
	uint64_t heap_bytes, peak_bytes; /* exact, also in a sampled profile */
	uint64_t allocs, frees;
	int64_t rss_bytes, virtual_bytes; /* -1 if unknown */
	uint32_t reason;                  /* a string for people: "SIGUSR1", "RSS reached 1.0 GiB" */
	uint32_t label;                   /* a string, or 0 */
};

#endif
