/* pages.h: keeps HL_SPACE_PAGES, the resident pages of the program's private mappings, in step with the
 * kernel. They hold the memory of allocators that cannot be hooked.
 *
 * A scan (scan.h) finds the pages that have become resident, and owners.h remembers whose they are. Scans are
 * made at looks (looks.h), which also choose the stack. This file decides when a scan is worth its cost:
 * asking about a page is a hundred times cheaper than the fault that brought it in.
 * Threads: any. Signals: safe. A scan that finds a lock taken is left to a later look. */
#ifndef HL_TRACK_PAGES_PAGES_H
#define HL_TRACK_PAGES_PAGES_H

#include "track/pages/saved_stack.h"
#include "track/regions.h"

extern HL_HIDDEN struct hl_pages {
	bool is_active;      /* set once the program has mapped enough. Until then, only reset */
	uint64_t due_faults; /* so many page faults pay for a scan */
	uint64_t scans;      /* how many there have been */
} hl_pages;

/* For a new profile, after hl_spaces_reset. */
void hl_pages_reset(void);

/* The kernel's counters, read without a descriptor. All zero if that is forbidden. */
struct hl_faults {
	uint64_t count;
	uint64_t max_rss_bytes; /* of the process, and perhaps from before its exec */
};
struct hl_faults hl_faults_of_thread(void);

/* What a thread has touched since it last claimed pages. */
struct hl_touched {
	const struct hl_saved_stack *stack; /* NULL to leave the pages to the stacks that mapped them */
	uint32_t frame_count;               /* of the stack's `frames` */
	uint64_t faults;                    /* UINT64_MAX to claim the pages of other threads too */
	uint64_t after_scan;                /* hl_pages.scans at its last claim */
};

/* Whether a scan is due, although the calling thread has few faults. `faults` are that thread's. */
bool hl_pages_are_stale(struct hl_faults faults);

/* Scans all mappings. `touched` gets as many of the new pages as its faults explain. With `is_last` the scan
 * spares no effort. False if there was no scan, or if the faults were too few to count. */
bool hl_pages_scan(const struct hl_touched *touched, bool is_last);

/* Charges the new pages at these addresses, which have just been written, to the stack. */
void hl_pages_scan_range(uintptr_t start, uintptr_t end, const struct hl_touched *touched);

/* Call it with the lock of the regions, as a change of the mappings is applied. With `is_move`, the pages of
 * `removed` have gone to `added`. */
void hl_pages_follow_mapping(const struct hl_region_change *change, bool is_move);

/* The program has given the pages back, and keeps the addresses. */
void hl_pages_discard(uintptr_t start, uintptr_t end);

/* The program is about to use this address, which may lie deep in a vast mapping. */
void hl_pages_expect(uintptr_t address);

#endif
