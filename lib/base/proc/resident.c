#include "base/proc/resident.h"

#include "base/descriptors.h"
#include "base/program.h"
#include "base/sandbox/held_files.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <string.h>

enum { MAX_WORK_NS = 20000000, CALL_NS = 500, MINCORE_PAGE_NS = 3, PAGEMAP_PAGE_NS = 20, HOLES_PER_PAGE = 8 };

static union {
	uint64_t words[1024];
	uint8_t bytes[8192];
} buffer HL_LARGE_BSS;

bool hl_resident_open(struct hl_resident *resident, bool is_sandboxed)
{
	*resident = (struct hl_resident){ .pagemap = -1 };
	if (!is_sandboxed)
		return true;
	resident->pagemap = hl_held_descriptor(HL_HELD_PAGEMAP);
	resident->is_held = resident->pagemap >= 0;
	if (!resident->is_held)
		resident->pagemap = hl_descriptor_move_high(hl_process_open_own("pagemap"));
	return resident->pagemap >= 0;
}

void hl_resident_close(struct hl_resident *resident)
{
	if (resident->pagemap >= 0 && !resident->is_held)
		hl_sys_close(resident->pagemap);
}

void hl_resident_hold(void)
{
	if (hl_held_descriptor(HL_HELD_PAGEMAP) < 0)
		hl_held_keep(HL_HELD_PAGEMAP, hl_sys_open("/proc/self/pagemap", O_RDONLY));
}

/* mincore fails with ENOMEM at an unmapped page, but has filled in the pages before it. */
static uint64_t count_by_mincore(struct hl_resident *resident, uint64_t first, uint64_t pages)
{
	const uint64_t lowest_bits = 0x0101010101010101;
	uint64_t count = 0, words = (pages + 7) / 8;

	memset(buffer.words, 0, words * 8);
	long result =
		HL_SYS(SYS_mincore, first * hl_program.page_size, pages * hl_program.page_size, buffer.bytes);
	resident->has_failed |= result < 0 && result != -ENOMEM;
	for (uint64_t i = 0; i < words; i++)
		count += (buffer.words[i] & lowest_bits) * lowest_bits >> 56;
	return count;
}

static uint64_t count_by_pagemap(struct hl_resident *resident, uint64_t first, uint64_t pages)
{
	long size = HL_SYS(SYS_pread64, resident->pagemap, buffer.words, pages * 8, first * 8);
	uint64_t count = 0;

	resident->has_failed |= size < 0;
	resident->is_incomplete |= size != (long)pages * 8;
	for (long i = 0; i < size / 8; i++)
		count += buffer.words[i] >> 63;
	return count;
}

/* Passes the runs of absent pages on, whole even if they span several calls to the kernel. */
struct runs {
	hl_absent_visitor *visit;
	void *context;
	uint64_t first; /* the page after the last resident one */
};

static void end_run(struct runs *runs, uint64_t page)
{
	if (runs->first < page)
		runs->visit(runs->context, runs->first * hl_program.page_size, page * hl_program.page_size);
	runs->first = page + 1;
}

static void find_runs(struct runs *runs, bool has_pagemap, uint64_t first, uint64_t pages, uint64_t count)
{
	if (count == pages) {
		end_run(runs, first);
		runs->first = first + pages;
		return;
	}
	for (uint64_t i = 0; count && i < pages; i++) {
		if (has_pagemap ? buffer.words[i] >> 63 : buffer.bytes[i] & 1) {
			end_run(runs, first + i);
			count--;
		}
	}
}

uint64_t hl_resident_visit(struct hl_resident *resident, uintptr_t start, uintptr_t end,
                           hl_absent_visitor *visit, void *context)
{
	bool has_pagemap = resident->pagemap >= 0;
	uint64_t page = hl_program.page_size, first = start / page, last = (end + page - 1) / page, total = 0;
	struct runs runs = { visit, context, first };

	if (start >= end)
		return 0;
	while (first < last && resident->idle_work_ns <= MAX_WORK_NS) {
		uint64_t pages = HL_MIN(last - first, sizeof buffer / (has_pagemap ? 8 : 1));
		uint64_t count = (has_pagemap ? count_by_pagemap : count_by_mincore)(resident, first, pages);
		uint64_t work_ns = CALL_NS + (count + pages / HOLES_PER_PAGE) *
		                                     (has_pagemap ? PAGEMAP_PAGE_NS : MINCORE_PAGE_NS);
		resident->work_ns += work_ns;
		resident->idle_work_ns += !count && pages > HOLES_PER_PAGE ? work_ns : 0;
		if (visit)
			find_runs(&runs, has_pagemap, first, pages, count);
		total += count;
		first += pages;
	}
	if (visit)
		end_run(&runs, last);
	resident->is_incomplete |= first < last || resident->has_failed;
	return total * page;
}

uint64_t hl_resident_bytes(struct hl_resident *resident, uintptr_t start, uintptr_t end)
{
	return hl_resident_visit(resident, start, end, NULL, NULL);
}
