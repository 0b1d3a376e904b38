/* owners.h: which cell of HL_SPACE_PAGES each resident page is charged to.
 *
 * A leaf covers 512 pages, with four bytes and three bits for each, and exists only while one of them is
 * resident. So the table takes about 1/900 of the memory that it describes, however the owners alternate.
 * Finding a leaf costs the logarithm of their number.
 *
 * A page that a scan finds is fresh until it gets an owner. A provisional owner stands in until the thread
 * that touched the page claims it. Pages are named by number: address / page size.
 * Threads: hold the lock of the regions. Failure sets HL_FLAG_PAGES_LOST. */
#ifndef HL_TRACK_PAGES_OWNERS_H
#define HL_TRACK_PAGES_OWNERS_H

#include "track/spaces.h"

enum { HL_LEAF_WORDS = 8, HL_LEAF_PAGES = 64 * HL_LEAF_WORDS };

struct hl_page_span {
	uint64_t first, end;
};
#define HL_ALL_PAGES ((struct hl_page_span){ 0, UINT64_MAX })

/* All pages that the addresses overlap. */
struct hl_page_span hl_page_span_of(uintptr_t start, uintptr_t end);

/* For a new profile, after hl_spaces_reset. A forked child's pages go to one cell. Needs no lock. */
void hl_owners_reset(void);

/* Stores what the kernel says of a span within one leaf, and returns how many pages became fresh. The arrays
 * have a bit for each page of the leaf. A page stays while it is `resident`, but is added only if `eligible`.
 */
uint64_t hl_owners_update(struct hl_page_span span, const uint64_t *resident, const uint64_t *eligible);

/* Whether each page of the span has an owner. */
bool hl_owners_have_all(struct hl_page_span span);
/* The first page from `page` on that has a leaf, or UINT64_MAX. */
uint64_t hl_owners_next_leaf(uint64_t page);
/* Gives the page a leaf until the next hl_owners_update there. */
void hl_owners_expect(uint64_t page);

uint64_t hl_owners_page_count(void);
uint64_t hl_owners_fresh_count(void);
void hl_owners_forget_fresh(void);

void hl_owners_drop(struct hl_page_span span);
/* The pages keep their owners. The destination must be empty. */
void hl_owners_move(struct hl_page_span from, uint64_t to);

struct hl_page_claim {
	struct hl_level *stack;
	struct hl_page_span span;
	uint64_t most_pages;
	uint64_t after_scan; /* provisional pages can be claimed only if a later scan found them */
};

/* Charges fresh pages to the claim, which may be NULL, and then provisional ones. Any other fresh page goes
 * provisionally to the stack that mapped it, as found by scan number `scan`. Hold hl_storage_lock too. */
void hl_owners_assign(const struct hl_page_claim *claim, uint64_t scan);

#endif
