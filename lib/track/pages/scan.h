/* scan.h: asks the kernel which pages of the program's private mappings are resident, and tells owners.h.
 * Threads: hold the lock of the regions. */
#ifndef HL_TRACK_PAGES_SCAN_H
#define HL_TRACK_PAGES_SCAN_H

#include "base/proc/resident.h"
#include "track/pages/owners.h"

struct hl_scan {
	struct hl_resident kernel; /* opened by the caller. The scan adds to its work_ns */
	bool is_thorough;     /* it also asks about pages that have an owner, to notice those that left */
	bool wants_exclusive; /* with pagemap: pages that were only read, or are shared, are not added */
	uint64_t found;       /* pages that became fresh */
};

/* Of a vast mapping, this covers only the parts that have resident pages, and what follows those. */
void hl_scan_span(struct hl_scan *scan, struct hl_page_span span);

/* Spends about `work_ns` at most on the other parts of vast mappings. The next call goes on from there. */
void hl_scan_explore(struct hl_scan *scan, uint64_t work_ns);

#endif
