#include "track/resident/cell_rows.h"

#include "store/fragments.h"
#include "track/cells.h"
#include "track/spaces.h"

#include <string.h>

enum { FIRST_SLOTS = 64, GROWTH = 4, CELL_NS = 8, ROW_NS = 30 };

struct absent_slot {
	const struct hl_cell *cell; /* NULL if the slot is free */
	int64_t absent;
};

static struct cell_rows {
	struct hl_array slots;
	size_t slot_count, used; /* a power of two, and at most half of it */
	bool has_overflowed;
	struct hl_fragment_writer published, written;
} rows;

void hl_cell_rows_reset(void)
{
	rows = (struct cell_rows){ 0 };
}

bool hl_cell_rows_begin(void)
{
	size_t count = HL_MAX(rows.slot_count * (rows.has_overflowed ? GROWTH : 1), FIRST_SLOTS);

	if (!hl_array_fit(&rows.slots, count, sizeof(struct absent_slot)))
		return false;
	if (rows.used)
		memset(rows.slots.items, 0, rows.slot_count * sizeof(struct absent_slot));
	rows.slot_count = count;
	rows.used = 0;
	rows.has_overflowed = false;
	return true;
}

/* The cell's slot, or else the free one that it would get. */
static struct absent_slot *slot_of(const struct hl_cell *cell)
{
	struct absent_slot *slots = rows.slots.items;
	size_t mask = rows.slot_count - 1, index = hl_checksum_add(0, (uintptr_t)cell) >> 32 & mask;

	while (slots[index].cell && slots[index].cell != cell)
		index = (index + 1) & mask;
	return &slots[index];
}

void hl_cell_rows_add_absent(const struct hl_cell *cell, int64_t bytes)
{
	struct absent_slot *slot = slot_of(cell);

	if (!slot->cell && rows.used == rows.slot_count / 2) {
		rows.has_overflowed = true;
		return;
	}
	rows.used += !slot->cell;
	*slot = (struct absent_slot){ cell, slot->absent + bytes };
}

bool hl_cell_rows_have_overflowed(void)
{
	return rows.has_overflowed;
}

/* Other threads have run since the pages were counted, so the cell may hold less than was absent. */
static void write_row(enum hl_space space, uint32_t id, uint64_t live)
{
	uint8_t bytes[2 * HL_VARINT_MAX];
	uint64_t absent = (uint64_t)HL_MAX(slot_of(hl_space_cell_at(space, id))->absent, 0);
	const uint8_t *end = hl_varint_put(hl_varint_put(bytes, live), HL_MIN(absent, live));

	hl_fragments_write(&rows.written,
	                   (struct hl_moment_row){ hl_moment_key(space, id), bytes, (size_t)(end - bytes) });
}

uint64_t hl_cell_rows_write(struct hl_residency *sample, uint32_t spaces)
{
	uint64_t work_ns = 0;
	struct hl_cell cell;

	for (enum hl_space space = 0; space < HL_SPACE_COUNT; space++) {
		if (!(spaces & 1U << space))
			continue;
		for (uint32_t id = 0; !rows.written.has_failed && hl_space_next_cell(space, &id, &cell);) {
			bool has_row = (int64_t)cell.live_bytes > 0 && cell.subject != HL_SUBJECT_TOTALS;
			if (has_row)
				write_row(space, id, cell.live_bytes);
			work_ns += CELL_NS + (has_row ? ROW_NS : 0);
		}
	}
	sample->row_spaces = hl_fragments_finish(&rows.written) ? spaces : 0;
	if (!sample->row_spaces)
		rows.written = (struct hl_fragment_writer){ 0 };
	sample->first_fragment = rows.written.first;
	sample->checksum = rows.written.checksum;
	return work_ns;
}

void hl_cell_rows_replace(void)
{
	hl_fragments_release(rows.published.first);
	rows.published = rows.written;
	rows.written = (struct hl_fragment_writer){ 0 };
}

uint32_t hl_cell_rows_fragments(void)
{
	return rows.published.count;
}
