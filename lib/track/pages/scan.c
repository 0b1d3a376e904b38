#include "track/pages/scan.h"

#include "base/program.h"
#include "common/sys/sys.h"

#include <string.h>

enum { VAST_PAGES = 1 << 19 };
/* Estimates, as in base/proc/resident.c. */
enum { CALL_NS = 500, MAPPING_NS = 30, LEAF_NS = 60 };
enum { MINCORE_LEAF_NS = 1000, PAGEMAP_LEAF_NS = 10000, HOLES_PER_LEAF = 8 };

/* The kernel's answer for one window of pages: a byte for each from mincore, or a word from pagemap. */
static union {
	uint64_t words[4096];
	uint8_t bytes[4096 * 8];
} answer HL_LARGE_BSS;

static uint64_t next_to_explore;

static bool has_pagemap(const struct hl_scan *scan)
{
	return scan->kernel.pagemap >= 0;
}

/* The end of the longest window from `page` on. */
static uint64_t window_end(const struct hl_scan *scan, uint64_t page)
{
	return page - page % HL_LEAF_PAGES + (has_pagemap(scan) ? 8 : 16) * (uint64_t)HL_LEAF_PAGES;
}

/* The answer starts with the first page of the window's first leaf. mincore fails with ENOMEM at a page that
 * was unmapped without a hook, but has filled in the pages before it. */
static bool ask(const struct hl_scan *scan, struct hl_page_span window)
{
	uint64_t skipped = window.first % HL_LEAF_PAGES, pages = window.end - window.first;

	memset(&answer, 0, HL_ROUND_UP(skipped + pages, HL_LEAF_PAGES) * (has_pagemap(scan) ? 8 : 1));
	if (has_pagemap(scan))
		return HL_SYS(SYS_pread64, scan->kernel.pagemap, answer.words + skipped, pages * 8,
		              window.first * 8) == (long)pages * 8;
	long result = HL_SYS(SYS_mincore, window.first * hl_program.page_size, pages * hl_program.page_size,
	                     answer.bytes + skipped);
	return result == 0 || result == -ENOMEM;
}

/* The lowest bits of 64 bytes. The product gathers eight of them in its top byte. */
static uint64_t bits_of_mincore(const uint64_t *words)
{
	uint64_t bits = 0;

	if (!(words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] | words[7]))
		return 0;
	for (int i = 0; i < 8; i++) {
		uint64_t word =
			__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(words[i]) : words[i];
		bits |= (word & 0x0101010101010101) * 0x0102040810204080 >> 56 << 8 * i;
	}
	return bits;
}

static uint64_t bits_of_pagemap(const uint64_t *entries, int flag)
{
	uint64_t bits = 0;

	for (int i = 0; i < 64; i++)
		bits |= (entries[i] >> flag & 1) << i;
	return bits;
}

/* Returns whether any page of the window is resident. */
static bool scan_window(struct hl_scan *scan, struct hl_page_span window)
{
	enum { PRESENT = 63, EXCLUSIVE = 56 };
	const uint64_t *next = answer.words;
	bool has_any = false;

	scan->kernel.work_ns += CALL_NS;
	if (!ask(scan, window)) {
		scan->kernel.is_incomplete = true;
		return false;
	}
	for (uint64_t page = window.first, end; page < window.end; page = end) {
		uint64_t resident[HL_LEAF_WORDS], eligible[HL_LEAF_WORDS], any = 0;
		for (int word = 0; word < HL_LEAF_WORDS; word++, next += has_pagemap(scan) ? 64 : 8) {
			resident[word] =
				has_pagemap(scan) ? bits_of_pagemap(next, PRESENT) : bits_of_mincore(next);
			eligible[word] = resident[word];
			if (resident[word] && scan->wants_exclusive && has_pagemap(scan))
				eligible[word] &= bits_of_pagemap(next, EXCLUSIVE);
			any |= resident[word];
		}
		end = HL_MIN(window.end, page - page % HL_LEAF_PAGES + HL_LEAF_PAGES);
		scan->found += hl_owners_update((struct hl_page_span){ page, end }, resident, eligible);
		scan->kernel.work_ns +=
			(has_pagemap(scan) ? PAGEMAP_LEAF_NS : MINCORE_LEAF_NS) / (any ? 1 : HOLES_PER_LEAF);
		has_any |= any != 0;
	}
	return has_any;
}

/* The first page from `page` on, up to `end`, whose leaf is full or not, as `is_full` says. */
static uint64_t find_leaf_that(struct hl_scan *scan, bool is_full, uint64_t page, uint64_t end)
{
	for (uint64_t next; page < end; page = next) {
		next = HL_MIN(end, page - page % HL_LEAF_PAGES + HL_LEAF_PAGES);
		scan->kernel.work_ns += LEAF_NS;
		if ((!scan->is_thorough && hl_owners_have_all((struct hl_page_span){ page, next })) ==
		    is_full)
			break;
	}
	return page;
}

static void scan_mapping(struct hl_scan *scan, struct hl_page_span span)
{
	for (uint64_t page = span.first; (page = find_leaf_that(scan, false, page, span.end)) < span.end;) {
		uint64_t end = find_leaf_that(scan, true, page, HL_MIN(span.end, window_end(scan, page)));
		bool has_any = scan_window(scan, (struct hl_page_span){ page, end });
		page = has_any || span.end - span.first <= VAST_PAGES ? end : hl_owners_next_leaf(end);
	}
}

/* Finds the part of *rest that lies in its first private mapping, and takes it off. False if there is none.
 */
static bool take_mapping(struct hl_page_span *rest, struct hl_page_span *part)
{
	const struct hl_ranges *mappings = &hl_regions.spaces[HL_SPACE_MAPPINGS];
	uintptr_t size = hl_program.page_size;
	const struct hl_range *range = hl_ranges_after(mappings, rest->first * size);

	while (range && range->start / size < rest->end && range->kind != HL_MAPPING_PRIVATE)
		range = hl_ranges_after(mappings, range->end);
	if (!range)
		return false;
	*part = (struct hl_page_span){ HL_MAX(range->start / size, rest->first),
		                       HL_MIN(range->end / size, rest->end) };
	rest->first = part->end;
	return part->first < part->end;
}

/* Small mappings often lie side by side, and then share their system calls. */
void hl_scan_span(struct hl_scan *scan, struct hl_page_span span)
{
	struct hl_page_span joined = { 0 };

	for (struct hl_page_span part; take_mapping(&span, &part); joined.end = part.end) {
		scan->kernel.work_ns += MAPPING_NS;
		if (part.first != joined.end || part.end - joined.first > VAST_PAGES) {
			scan_mapping(scan, joined);
			joined.first = part.first;
		}
	}
	scan_mapping(scan, joined);
}

void hl_scan_explore(struct hl_scan *scan, uint64_t work_ns)
{
	struct hl_page_span rest = HL_ALL_PAGES, mapping;
	uint64_t limit_ns = scan->kernel.work_ns + work_ns;

	while (take_mapping(&rest, &mapping)) {
		if (mapping.end - mapping.first <= VAST_PAGES)
			continue;
		for (uint64_t page = HL_MAX(mapping.first, next_to_explore), end; page < mapping.end;
		     page = end) {
			end = HL_MIN(mapping.end, window_end(scan, page));
			next_to_explore = page;
			if (scan->kernel.work_ns >= limit_ns)
				return;
			/* A find pays for itself. */
			uint64_t found = scan->found, before_ns = scan->kernel.work_ns;
			if (hl_owners_next_leaf(page) > page)
				scan_window(scan, (struct hl_page_span){ page, end });
			limit_ns += scan->found > found ? scan->kernel.work_ns - before_ns : 0;
		}
	}
	next_to_explore = 0;
}
