/* resident.h: counts the pages of this process that are in memory. Threads: one count at a time. */
#ifndef HL_BASE_PROC_RESIDENT_H
#define HL_BASE_PROC_RESIDENT_H

#include <stdbool.h>
#include <stdint.h>

struct hl_resident {
	int pagemap;           /* a descriptor; negative where mincore is used */
	uint64_t work_ns;      /* estimated, not measured, so that load does not distort it */
	uint64_t idle_work_ns; /* the part that found no page. Bounded, as reservations are vast */
	bool is_held;          /* the descriptor stays open */
	bool is_incomplete;
	bool has_failed; /* the kernel refused to answer */
};

/* mincore is several times faster, but seccomp filters may kill for it. False if there is no way to count. */
bool hl_resident_open(struct hl_resident *resident, bool is_sandboxed);
void hl_resident_close(struct hl_resident *resident);

/* Keeps /proc/self/pagemap open as HL_HELD_PAGEMAP, so that no count takes a descriptor that the program
 * expects to get. One thread at a time. */
void hl_resident_hold(void);

/* The resident bytes of all pages that the range overlaps. */
uint64_t hl_resident_bytes(struct hl_resident *resident, uintptr_t start, uintptr_t end);

/* The same, and calls `visit` for each run of those pages that is not resident or was not examined. `visit`
 * may be NULL, and must not count pages itself. */
typedef void hl_absent_visitor(void *context, uintptr_t start, uintptr_t end);
uint64_t hl_resident_visit(struct hl_resident *resident, uintptr_t start, uintptr_t end,
                           hl_absent_visitor *visit, void *context);

#endif
