/* dump.h: a dump in the profile: a moment with a number and a reason. */
#ifndef HL_COMMON_FORMAT_DUMP_H
#define HL_COMMON_FORMAT_DUMP_H

#include <stdint.h>

struct hl_dump_entry {
	uint64_t time_ns;                /* the time of the dump's moment */
	uint64_t heap_bytes, peak_bytes; /* exact, also in a sampled profile */
	uint64_t allocs, frees;
	int64_t rss_bytes, virtual_bytes; /* -1 if unknown */
};

/* A slot is written after its dump's moment. Slots are in no order, and one whose time is 0 is not in use. */
struct hl_dump_slot {
	struct hl_dump_entry entry;
	uint32_t number;
	char reason[100]; /* for people: "SIGUSR1", "RSS reached 1.0 GiB" */
	char label[256];  /* may be empty */
};

/* An entry of HL_CHUNK_DUMPS, which only older profiles have. Its id is its number. */
struct hl_numbered_dump {
	struct hl_dump_entry entry;
	uint32_t reason, label; /* strings; the label may be 0 */
};

#endif
