/* allocator_entry.h: an entry of HL_CHUNK_ALLOCATORS: an allocator that was found built into a binary. */
#ifndef HL_COMMON_FORMAT_ALLOCATOR_ENTRY_H
#define HL_COMMON_FORMAT_ALLOCATOR_ENTRY_H

#include <stdint.h>

/* Profiles store these numbers. */
enum hl_allocator_outcome {
	HL_ALLOCATOR_HOOKED,
	HL_ALLOCATOR_INLINED,
	HL_ALLOCATOR_STRIPPED,
	HL_ALLOCATOR_UNKNOWN_CODE,
	HL_ALLOCATOR_FORBIDDEN,
	HL_ALLOCATOR_BUSY,
	HL_ALLOCATOR_NO_ROOM,
	HL_ALLOCATOR_OUTCOMES,
};

static const struct hl_outcome_row {
	const char *key;   /* in the JSON */
	const char *cause; /* why it is not hooked */
} hl_outcome_rows[HL_ALLOCATOR_OUTCOMES] = {
	[HL_ALLOCATOR_HOOKED] = { "hooked", "" },
	[HL_ALLOCATOR_INLINED] = { "inlined", "it is inlined into its callers" },
	[HL_ALLOCATOR_STRIPPED] = { "stripped", "the program is stripped" },
	[HL_ALLOCATOR_UNKNOWN_CODE] = { "unknown_code", "its code cannot be patched safely" },
	[HL_ALLOCATOR_FORBIDDEN] = { "forbidden", "the process may not change its code" },
	[HL_ALLOCATOR_BUSY] = { "busy", "other threads were already running" },
	[HL_ALLOCATOR_NO_ROOM] = { "no_room", "heapline had no room for its hooks" },
};

enum { HL_MOST_ALLOCATOR_ENTRIES = 32 };

struct hl_allocator_entry {
	uint32_t outcome; /* enum hl_allocator_outcome */
	char family[20];  /* "jemalloc" */
	char binary[104]; /* the file's name without its folder, perhaps cut */
};

#endif
