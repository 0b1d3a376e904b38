/* sized_entries.h: the shadow entries of blocks whose allocator cannot be asked for a block's size.
 *
 * A linker drops a built-in allocator's function for that if the program does not call it. So an entry holds
 * a code for the size beside the cell, and its key follows from the address alone: one plane for each
 * multiple of 8 within 32 bytes. An allocator has few sizes, and each gets a code when it is first seen. A
 * block whose size has no code is long enough to own the next two entries of its plane, and the size is
 * there. Threads: any, on distinct addresses. Signals: safe. */
#ifndef HL_TRACK_SIZED_ENTRIES_H
#define HL_TRACK_SIZED_ENTRIES_H

#include "track/shadow.h"

enum { HL_SIZED_STEP = 8, HL_SIZED_CODE_BITS = 6, HL_SIZED_CODES = 1 << HL_SIZED_CODE_BITS };

_Static_assert(HL_SHADOW_CELL_BITS + HL_SIZED_CODE_BITS <= 32, "an entry holds both");

extern HL_HIDDEN struct hl_size_codes {
	uint16_t sizes[HL_SIZED_CODES];                 /* by code; 0 if the code stands for no one size */
	uint8_t codes[HL_SHADOW_LARGE / HL_SIZED_STEP]; /* by size / 8; 0 if the size has none */
} hl_size_codes;

/* Blocks start at multiples of 8. */
HL_INLINE uint64_t hl_sized_key(const void *block)
{
	uint64_t plane = (uintptr_t)block % HL_SHADOW_ORDINARY / HL_SIZED_STEP;

	return HL_SHADOW_SIZED + HL_SHADOW_PLANE(1) * plane + hl_shadow_key(block, HL_SHADOW_ORDINARY);
}

HL_INLINE uint32_t hl_sized_entry(uint32_t cell, unsigned code)
{
	return cell << HL_SIZED_CODE_BITS | code;
}

HL_INLINE uint32_t hl_sized_cell_in(uint32_t entry)
{
	return entry >> HL_SIZED_CODE_BITS;
}

/* 0 if the entry is empty, or only hl_sized_take can tell. */
HL_INLINE size_t hl_sized_size_in(uint32_t entry)
{
	return hl_size_codes.sizes[entry % HL_SIZED_CODES];
}

struct hl_sized_block {
	size_t size; /* a multiple of 8; 0 if there is no such block */
	uint32_t cell;
	bool is_watched; /* as HL_SHADOW_WATCHED */
};

/* Makes the entries for a block, and leaves them empty. False for lack of memory. After true, and until the
 * thread's next slow work, hl_sized_put cannot fail. */
bool hl_sized_reserve(const void *address, size_t size);
bool hl_sized_put(const void *address, struct hl_sized_block block);

/* Returns what the entries hold, and empties them. */
struct hl_sized_block hl_sized_take(const void *address);

/* The block whose first entry has this key, as hl_shadow_peek sees it. A block has at most this many. */
enum { HL_SIZED_MOST_ENTRIES = 3 };
struct hl_sized_block hl_sized_peek(uint64_t key);

/* Marks a library's link_map. False if it is no such block. */
bool hl_sized_watch(const void *address);

#endif
