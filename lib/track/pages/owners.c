#include "track/pages/owners.h"

#include "base/memory.h"
#include "base/program.h"
#include "store/chunks.h"

#include <string.h>

struct leaf {
	uint64_t owned[HL_LEAF_WORDS], fresh[HL_LEAF_WORDS];
	uint64_t provisional[HL_LEAF_WORDS]; /* some of `owned` */
	uint64_t provisional_scan;           /* the last that added to `provisional` */
	struct leaf *next_unused;
	uint32_t owners[HL_LEAF_PAGES]; /* valid where `owned` */
};

/* A forked child keeps this. */
static struct {
	struct hl_ranges leaves; /* by page number */
	struct leaf *unused;
	uint64_t page_count, fresh_count;
	uint32_t last_id;
} table;

/* An owner is the id of a cell. A forked child's ids continue after its parent's, so that it need not rewrite
 * the leaves. */
static struct owners {
	uint32_t last_inherited_id;
	struct hl_cell *inherited;
	struct hl_array cells;    /* pointers, by id - last_inherited_id - 1 */
	struct hl_map id_by_cell; /* also by the cell of a mapping, for the owner with the same stack */
} owners = { .id_by_cell = HL_MAP(HL_MAP_PLAIN) };

/* Adds up the changes of one owner, since neighbours mostly have the same. */
struct page_batch {
	uint32_t id;
	int64_t pages;
};

static void flush(struct page_batch *batch)
{
	struct hl_cell **cells = owners.cells.items;

	if (!batch->pages)
		return;
	struct hl_cell *cell = batch->id > owners.last_inherited_id
	                               ? cells[batch->id - owners.last_inherited_id - 1]
	                               : owners.inherited;
	if (cell)
		hl_space_add_blocks(HL_SPACE_PAGES, cell, batch->pages, hl_program.page_size);
	table.page_count += (uint64_t)batch->pages;
	batch->pages = 0;
}

static void count(struct page_batch *batch, uint32_t id, int pages)
{
	if (id != batch->id)
		flush(batch);
	batch->id = id;
	batch->pages += pages;
}

struct hl_page_span hl_page_span_of(uintptr_t start, uintptr_t end)
{
	uintptr_t size = hl_program.page_size;

	return (struct hl_page_span){ start / size, start < end ? (end - 1) / size + 1 : start / size };
}

void hl_owners_reset(void)
{
	/* A fork without handlers may have caught the table in mid-change. The regions are then emptied. */
	if (!hl_ranges_after(&hl_regions.spaces[HL_SPACE_MAPPINGS], 0))
		memset(&table, 0, sizeof table);
	owners = (struct owners){ .last_inherited_id = table.last_id, .id_by_cell = HL_MAP(HL_MAP_PLAIN) };
	if (table.page_count)
		owners.inherited =
			hl_space_inherit_blocks(HL_SPACE_PAGES, table.page_count, hl_program.page_size);
}

static struct leaf *find_leaf(uint64_t page)
{
	const struct hl_range *range = hl_ranges_after(&table.leaves, page);

	return range && range->start <= page ? range->owner : NULL;
}

static struct hl_range range_of_leaf(uint64_t page, struct leaf *leaf)
{
	uint64_t first = page - page % HL_LEAF_PAGES;

	return (struct hl_range){ .start = first, .end = first + HL_LEAF_PAGES, .owner = leaf };
}

static struct leaf *make_leaf(uint64_t page)
{
	struct leaf *leaf = find_leaf(page);

	if (leaf)
		return leaf;
	if (!table.unused)
		table.unused = hl_memory_take(sizeof *leaf);
	leaf = table.unused;
	if (!leaf || !hl_ranges_add(&table.leaves, range_of_leaf(page, leaf))) {
		hl_space_note_loss(HL_SPACE_PAGES);
		return NULL;
	}
	table.unused = leaf->next_unused;
	return leaf;
}

static void remove_if_empty(struct leaf *leaf, uint64_t page)
{
	for (int word = 0; word < HL_LEAF_WORDS; word++)
		if (leaf->owned[word] | leaf->fresh[word])
			return;
	hl_ranges_cut(&table.leaves, range_of_leaf(page, leaf), NULL);
	leaf->next_unused = table.unused;
	table.unused = leaf;
}

/* The bits of the span's pages in one word of the leaf that holds `page`. */
static uint64_t mask_of(struct hl_page_span span, uint64_t page, int word)
{
	uint64_t first = page - page % HL_LEAF_PAGES + 64 * (uint64_t)word;

	if (span.end <= first || span.first >= first + 64)
		return 0;
	return UINT64_MAX << (HL_MAX(span.first, first) - first) &
	       UINT64_MAX >> (first + 64 - HL_MIN(span.end, first + 64));
}

/* Takes the lowest bit out of *bits, and returns its page's index in the leaf. */
static unsigned take_page(uint64_t *bits, int word)
{
	unsigned index = 64 * (unsigned)word + (unsigned)__builtin_ctzll(*bits);

	*bits &= *bits - 1;
	return index;
}

static void release(struct leaf *leaf, int word, uint64_t bits, struct page_batch *batch)
{
	for (uint64_t rest = bits & leaf->owned[word]; rest;)
		count(batch, leaf->owners[take_page(&rest, word)], -1);
	if (bits & leaf->fresh[word])
		table.fresh_count -= (uint64_t)__builtin_popcountll(bits & leaf->fresh[word]);
	leaf->owned[word] &= ~bits;
	leaf->fresh[word] &= ~bits;
	leaf->provisional[word] &= ~bits;
}

uint64_t hl_owners_update(struct hl_page_span span, const uint64_t *resident, const uint64_t *eligible)
{
	struct leaf *leaf = find_leaf(span.first);
	struct page_batch batch = { 0 };
	uint64_t found = 0;

	for (int word = 0; word < HL_LEAF_WORDS; word++) {
		if (!leaf && !eligible[word])
			continue;
		if (!leaf && !(leaf = make_leaf(span.first)))
			return 0;
		uint64_t mask = mask_of(span, span.first, word);
		uint64_t fresh = eligible[word] & mask & ~(leaf->owned[word] | leaf->fresh[word]);
		release(leaf, word, mask & ~resident[word], &batch);
		leaf->fresh[word] |= fresh;
		found += fresh ? (uint64_t)__builtin_popcountll(fresh) : 0;
	}
	flush(&batch);
	table.fresh_count += found;
	if (leaf)
		remove_if_empty(leaf, span.first);
	return found;
}

bool hl_owners_have_all(struct hl_page_span span)
{
	for (uint64_t page = span.first; page < span.end; page += HL_LEAF_PAGES - page % HL_LEAF_PAGES) {
		const struct leaf *leaf = find_leaf(page);
		for (int word = 0; word < HL_LEAF_WORDS; word++)
			if (!leaf || (~leaf->owned[word] && ~leaf->owned[word] & mask_of(span, page, word)))
				return false;
	}
	return true;
}

uint64_t hl_owners_next_leaf(uint64_t page)
{
	const struct hl_range *range = hl_ranges_after(&table.leaves, page);

	return range ? HL_MAX(range->start, page) : UINT64_MAX;
}

void hl_owners_expect(uint64_t page)
{
	make_leaf(page);
}

uint64_t hl_owners_page_count(void)
{
	return table.page_count;
}

uint64_t hl_owners_fresh_count(void)
{
	return table.fresh_count;
}

/* For a page that is known to have a leaf. */
static struct leaf *leaf_at(uint64_t page)
{
	return hl_ranges_after(&table.leaves, page)->owner;
}

/* Steps through the leaves that the span overlaps. `page` is the first of each. Leaves may come and go. */
#define EACH_LEAF(page, span) \
	for (uint64_t(page) = hl_owners_next_leaf((span).first - (span).first % HL_LEAF_PAGES); \
	     (page) < (span).end; (page) = hl_owners_next_leaf((page) + HL_LEAF_PAGES))

void hl_owners_forget_fresh(void)
{
	EACH_LEAF (page, HL_ALL_PAGES) {
		struct leaf *leaf = leaf_at(page);
		for (int word = 0; word < HL_LEAF_WORDS; word++)
			leaf->fresh[word] = 0;
		remove_if_empty(leaf, page);
	}
	table.fresh_count = 0;
}

void hl_owners_drop(struct hl_page_span span)
{
	struct page_batch batch = { 0 };

	if (span.first >= span.end)
		return;
	EACH_LEAF (page, span) {
		struct leaf *leaf = leaf_at(page);
		for (int word = 0; word < HL_LEAF_WORDS; word++)
			release(leaf, word, mask_of(span, page, word), &batch);
		remove_if_empty(leaf, page);
	}
	flush(&batch);
}

/* What cannot be moved for lack of memory is left in place. */
static void move_leaf(uint64_t page, struct hl_page_span from, uint64_t to)
{
	struct leaf *source = leaf_at(page), *target = NULL;
	uint64_t target_number = 0;

	for (int word = 0; word < HL_LEAF_WORDS; word++) {
		for (uint64_t rest = source->owned[word] & mask_of(from, page, word); rest;) {
			unsigned index = take_page(&rest, word);
			uint64_t moved = page + index - from.first + to, bit = (uint64_t)1 << index % 64;
			if (!target || moved / HL_LEAF_PAGES != target_number)
				target = make_leaf(moved);
			if (!target)
				return;
			target_number = moved / HL_LEAF_PAGES;
			target->owners[moved % HL_LEAF_PAGES] = source->owners[index];
			target->owned[moved % HL_LEAF_PAGES / 64] |= (uint64_t)1 << moved % 64;
			source->owned[word] &= ~bit;
			source->provisional[word] &= ~bit;
		}
	}
}

void hl_owners_move(struct hl_page_span from, uint64_t to)
{
	EACH_LEAF (page, from)
		move_leaf(page, from, to);
	hl_owners_drop(from);
}

static uint32_t known_id(const struct hl_cell *cell)
{
	return cell ? (uint32_t)hl_map_get(&owners.id_by_cell, hl_map_key((uintptr_t)cell)) : 0;
}

/* 0 for lack of memory, or if `cell` is NULL. */
static uint32_t id_of(struct hl_cell *cell)
{
	uint32_t id = known_id(cell), index = table.last_id - owners.last_inherited_id;

	if (id)
		return id;
	if (!cell || !hl_array_fit(&owners.cells, (size_t)index + 1, sizeof(struct hl_cell *)) ||
	    !hl_map_put(&owners.id_by_cell, hl_map_key((uintptr_t)cell), table.last_id + 1)) {
		hl_space_note_loss(HL_SPACE_PAGES);
		return 0;
	}
	((struct hl_cell **)owners.cells.items)[index] = cell;
	return ++table.last_id;
}

/* The owner that has the stack of the page's mapping, or 0. *end becomes the page up to which that holds. */
static uint32_t id_of_mapping(uint64_t page, uint64_t *end)
{
	uintptr_t address = page * hl_program.page_size;
	const struct hl_range *mapping = hl_ranges_after(&hl_regions.spaces[HL_SPACE_MAPPINGS], address);

	*end = page + 1;
	if (!mapping || mapping->start > address)
		return 0;
	*end = mapping->end / hl_program.page_size;
	const struct hl_cell *mapper = mapping->owner;
	uint32_t id = known_id(mapper);
	if (!id && hl_map_reserve(&owners.id_by_cell) &&
	    (id = id_of(hl_space_cell_like(HL_SPACE_PAGES, mapper))))
		hl_map_put(&owners.id_by_cell, hl_map_key((uintptr_t)mapper), id);
	return id;
}

/* A claim while it is being met. Its cell is made only if there is a page for it. */
struct claimant {
	const struct hl_page_claim *claim;
	uint32_t id;
	uint64_t pages;
};

static void claim_pages(struct claimant *claimant, uint64_t page, bool takes_provisional,
                        struct page_batch *losers)
{
	const struct hl_page_claim *claim = claimant->claim;
	struct leaf *leaf = leaf_at(page);

	if (takes_provisional && leaf->provisional_scan <= claim->after_scan)
		return;
	for (int word = 0; word < HL_LEAF_WORDS; word++) {
		uint64_t wanted = takes_provisional ? leaf->provisional[word] : leaf->fresh[word];
		if (!wanted || !(wanted &= mask_of(claim->span, page, word)))
			continue;
		if (!claimant->id)
			claimant->id = id_of(hl_space_cell(HL_SPACE_PAGES, claim->stack,
			                                   table.fresh_count * hl_program.page_size));
		if (!claimant->id)
			return;
		uint64_t rest = wanted;
		for (; rest && claimant->pages < claim->most_pages; claimant->pages++) {
			uint32_t *owner = &leaf->owners[take_page(&rest, word)];
			if (takes_provisional)
				count(losers, *owner, -1);
			else
				table.fresh_count--;
			*owner = claimant->id;
		}
		leaf->owned[word] |= wanted & ~rest;
		leaf->fresh[word] &= ~wanted | rest;
		leaf->provisional[word] &= ~wanted | rest;
	}
}

static void meet(const struct hl_page_claim *claim)
{
	struct claimant claimant = { .claim = claim };
	struct page_batch losers = { 0 };

	for (int takes_provisional = 0; takes_provisional < 2; takes_provisional++) {
		EACH_LEAF (page, claim->span) {
			if (claimant.pages == claim->most_pages || (!takes_provisional && !table.fresh_count))
				break;
			claim_pages(&claimant, page, takes_provisional, &losers);
		}
	}
	/* In this order, so that pages that change hands make no peak. */
	flush(&losers);
	flush(&(struct page_batch){ claimant.id, (int64_t)claimant.pages });
}

static void assign_to_mappings(uint64_t page, uint64_t scan, struct page_batch *batch)
{
	struct leaf *leaf = leaf_at(page);
	uint64_t mapping_end = 0;
	uint32_t id = 0;

	for (int word = 0; word < HL_LEAF_WORDS; word++) {
		while (leaf->fresh[word]) {
			unsigned index = take_page(&leaf->fresh[word], word);
			table.fresh_count--;
			if (page + index >= mapping_end)
				id = id_of_mapping(page + index, &mapping_end);
			if (!id)
				continue;
			leaf->owners[index] = id;
			leaf->owned[word] |= (uint64_t)1 << index % 64;
			leaf->provisional[word] |= (uint64_t)1 << index % 64;
			leaf->provisional_scan = scan;
			count(batch, id, 1);
		}
	}
}

void hl_owners_assign(const struct hl_page_claim *claim, uint64_t scan)
{
	struct page_batch batch = { 0 };

	if (claim)
		meet(claim);
	EACH_LEAF (page, HL_ALL_PAGES) {
		if (!table.fresh_count)
			break;
		assign_to_mappings(page, scan, &batch);
	}
	flush(&batch);
}
