/* absent.h: traces pages that are not resident to the live blocks that lie in them, and charges those bytes
 * to the blocks' cells (cell_rows.h). So memory that is resident costs nothing here.
 *
 * Heap blocks are found in the shadow table, which other threads change meanwhile. No entry is trusted, and
 * no memory of the program's is read directly. Python's pooled blocks and those under 32 bytes are taken to
 * be resident. Threads: hold hl_timeline_lock, hl_storage_lock and the lock of the regions. */
#ifndef HL_TRACK_RESIDENT_ABSENT_H
#define HL_TRACK_RESIDENT_ABSENT_H

#include "base/proc/peek.h"
#include "base/proc/resident.h"
#include "common/format/space.h"

/* Start with all zero, but for `peek` and `has_sized_blocks`. Close `peek` in the end. */
struct hl_absent {
	struct hl_peek peek;
	bool has_sized_blocks;
	uint64_t heap_bytes; /* of live heap blocks so far; partly an estimate in a sampled profile */
	uint64_t work_ns;    /* estimated */

	uintptr_t run_start, run_end; /* the absent pages at hand */
	uintptr_t previous_end;       /* of the run before */
	/* Of the large blocks whose keys are below `searched_key`, the last has `large_key`, or that is 0. */
	uint64_t searched_key, large_key;
};

/* Each is an hl_absent_visitor whose context is a struct hl_absent. Rising addresses are the fastest. */
void hl_absent_in_heap(void *context, uintptr_t start, uintptr_t end);
void hl_absent_in_mappings(void *context, uintptr_t start, uintptr_t end);

/* Asks the kernel about the mappings of files and of shared memory. */
void hl_absent_find_in_files(struct hl_absent *absent, struct hl_resident *fallback);

/* The same for the blocks of pools, between hl_pools_hold and hl_pools_release. Blocks smaller than a page
 * are taken to be resident. */
void hl_absent_find_in_pools(struct hl_absent *absent, struct hl_resident *resident);

#endif
