/* space.h: the kinds of memory that a profile counts apart, and where it stores each. Every space has cells
 * of its own and a peak of its own. report/model/spaces.h has the names that users see. */
#ifndef HL_COMMON_FORMAT_SPACE_H
#define HL_COMMON_FORMAT_SPACE_H

#include "common/format/profile.h"
#include "common/options/options.h"

#include <stdbool.h>
#include <stddef.h>

/* Profiles store these numbers. */
enum hl_space { HL_SPACE_HEAP, HL_SPACE_MAPPINGS, HL_SPACE_POOLS, HL_SPACE_PAGES, HL_SPACE_COUNT };

struct hl_space_layout {
	enum hl_chunk_type cells;
	enum hl_chunk_type remotes; /* for frees by other threads; 0 if all threads share the cells */
	size_t peak_at, epoch_at;   /* offsets in the header: of 64 bits, and of the 32 that cells hold */
	uint32_t recorded_flag;     /* set in the header if the space is recorded; 0 if it always is */
	uint32_t lost_flag;         /* set if some of its blocks are missing; 0 if `losses` tells */
	enum hl_option_id setting;  /* the switch that has the library record the space */
	bool opens_on_use;          /* it counts as recorded only from its first block on */
};

#define HL_IN_HEADER(field) offsetof(struct hl_profile_header, field)

static const struct hl_space_layout hl_space_layouts[HL_SPACE_COUNT] = {
	[HL_SPACE_HEAP] = { HL_CHUNK_CELLS, HL_CHUNK_REMOTES, HL_IN_HEADER(peak_bytes),
	                    HL_IN_HEADER(peak_epoch), .setting = HL_OPT_C_MALLOC },
	[HL_SPACE_MAPPINGS] = { HL_CHUNK_MAPPINGS, 0, HL_IN_HEADER(mapped_peak_bytes),
	                        HL_IN_HEADER(mapped_epoch), HL_FLAG_MAPPINGS, HL_FLAG_MAPPINGS_LOST,
	                        .setting = HL_OPT_C_MMAP },
	[HL_SPACE_POOLS] = { HL_CHUNK_POOLS, 0, HL_IN_HEADER(pools.bytes), HL_IN_HEADER(pools.epoch),
	                     HL_FLAG_POOLS, HL_FLAG_POOLS_LOST, HL_OPT_C_POOLS, .opens_on_use = true },
	[HL_SPACE_PAGES] = { HL_CHUNK_PAGES, 0, HL_IN_HEADER(pages.bytes), HL_IN_HEADER(pages.epoch),
	                     HL_FLAG_PAGES, HL_FLAG_PAGES_LOST, HL_OPT_C_PAGES, .opens_on_use = true },
};

/* Whether so many bytes outside the heap make figures of that heap alone misleading. */
static inline bool hl_matters_beside_heap(int64_t bytes, int64_t heap_bytes)
{
	return bytes >= 8 << 20 && bytes >= heap_bytes / 10;
}

#endif
