#include "track/moments.h"

#include "base/memory.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "store/pieces.h"
#include "track/cells.h"
#include "track/mappings.h"

#include <string.h>

/* Beyond the fewest, moments get as much room as half of the cells take, and a little more. */
enum { FEWEST_AT_FIRST = 4, FEWEST_IN_THE_END = 16, MOST = 64, FREE_PIECES = 256, CELLS_PER_PIECE = 8 };
enum {
	FIRST_NS = 2000000,
	SHORTEST_STEP_NS = 500000,
	STEPS_PER_RUN = 48,
	PAUSE_NS_PER_CELL = 2000,
	PAUSE_NS_PER_BYTE = 2500
};

struct timed {
	struct hl_moment_entry *entry;
	struct hl_moment_entry *lasting; /* the next moment, if that is a lasting one */
};

static struct moments {
	struct hl_table table;
	struct timed kept[MOST + 1]; /* by time */
	struct hl_moment_entry *spare[MOST + 2];
	uint32_t count, spare_count;
	uint32_t lasting_pieces;
	uint64_t latest_ns;
	/* What each cell was like at the latest moment, by id. */
	struct hl_array heap_prints, mapping_prints;
	uint64_t printed_ns; /* 0 if they are void */
} moments;

static uint64_t due_ns HL_CACHE_LINE;

void hl_moments_reset(void)
{
	moments = (struct moments){ .table = HL_TABLE(HL_CHUNK_MOMENTS, struct hl_moment_entry),
		                    .heap_prints.use = HL_MEMORY_WITHHELD };
	hl_pieces_reset();
	due_ns = HL_SETTING(TIME_ENABLED) ? FIRST_NS : UINT64_MAX;
}

bool hl_moments_are_due(uint64_t now_ns)
{
	return now_ns >= HL_LOAD(due_ns);
}

static void write_if_changed(struct hl_piece_writer *writer, uint64_t key, const struct hl_cell *cell,
                             uint32_t *print)
{
	const uint64_t odd = 0x9e3779b97f4a7c15U;
	uint64_t mixed =
		((cell->allocs * odd + cell->live_bytes) * odd + cell->live_blocks + cell->temporary) * odd;
	uint8_t fields[HL_MOMENT_FIELDS * HL_VARINT_MAX], *at = fields;

	if (*print == (uint32_t)(mixed >> 32) && moments.printed_ns)
		return;
	*print = (uint32_t)(mixed >> 32);
	at = hl_varint_put(at, cell->allocs);
	at = hl_varint_put(at, cell->allocated_bytes);
	at = hl_varint_put(at, cell->allocated_bytes - cell->requested_bytes);
	at = hl_varint_put(at, cell->temporary);
	at = hl_varint_put(at, cell->live_bytes);
	at = hl_varint_put(at, cell->live_blocks);
	hl_pieces_write(writer, (struct hl_piece_record){ key, fields, (size_t)(at - fields) });
}

/* Returns how many cells there are. */
static uint32_t write_changes(struct hl_piece_writer *writer)
{
	uint32_t cells = 0, end = hl_cells_id_limit();

	writer->has_failed = !hl_array_fit(&moments.heap_prints, end, sizeof(uint32_t));
	for (uint32_t first = HL_GROUP_SIZE; first < end && !writer->has_failed; first += HL_GROUP_SIZE) {
		const struct hl_group *group = hl_cells_group(first);
		for (uint32_t i = 0; i < group->count; i++, cells++) {
			struct hl_cell cell = hl_cells_whole(group, i);
			write_if_changed(writer, first + i, &cell,
			                 (uint32_t *)moments.heap_prints.items + first + i);
		}
	}
	for (uint32_t id = 1; hl_mappings_cell(id) && !writer->has_failed; id++, cells++) {
		writer->has_failed = !hl_array_fit(&moments.mapping_prints, id + 1, sizeof(uint32_t));
		if (!writer->has_failed)
			write_if_changed(writer, HL_MOMENT_MAPPING_KEY + id, hl_mappings_cell(id),
			                 (uint32_t *)moments.mapping_prints.items + id);
	}
	return cells;
}

/* `model` gives the times. NULL if there is no room. */
static struct hl_moment_entry *publish(struct hl_piece_writer *writer, struct hl_moment_entry model)
{
	uint64_t time_ns = model.time_ns;
	uint32_t id;

	if (!hl_pieces_finish(writer))
		return NULL;
	model.time_ns = 0;
	model.first_piece = writer->first;
	model.checksum = writer->checksum;
	model.field_count = HL_MOMENT_FIELDS;
	struct hl_moment_entry *entry = moments.spare_count ? moments.spare[--moments.spare_count]
	                                                    : hl_table_add(&moments.table, &model, 1, &id);
	if (!entry) {
		hl_pieces_release(writer->first);
		return NULL;
	}
	*entry = model;
	HL_PUBLISH(entry->time_ns, time_ns);
	return entry;
}

/* Returns how many pieces it had. */
static uint32_t retire(struct hl_moment_entry *entry)
{
	uint32_t pieces_before = hl_pieces_in_use();

	HL_STORE(entry->time_ns, 0);
	HL_ORDER_STORES();
	hl_pieces_release(entry->first_piece);
	moments.spare[moments.spare_count++] = entry;
	return pieces_before - hl_pieces_in_use();
}

/* The one whose loss leaves the shortest time that no moment speaks for. Never the latest. */
static uint32_t least_missed(void)
{
	uint64_t shortest_ns = UINT64_MAX;
	uint32_t best = 0;

	for (uint32_t i = 0; i + 1 < moments.count; i++) {
		uint64_t gap_ns =
			moments.kept[i + 1].entry->since_ns - (i ? moments.kept[i - 1].entry->time_ns : 0);
		if (gap_ns < shortest_ns) {
			shortest_ns = gap_ns;
			best = i;
		}
	}
	return best;
}

/* The merged moment is whole before the two that it stands for go. Returns the bytes written, or -1. */
static int64_t drop_one(void)
{
	uint32_t index = least_missed();
	struct timed *dropped = &moments.kept[index];
	struct hl_moment_entry *pair[2] = { dropped->entry,
		                            dropped->lasting ? dropped->lasting : dropped[1].entry };
	struct hl_moment_entry model = *pair[1];
	struct hl_piece_reader earlier = { .next = pair[0]->first_piece },
			       later = { .next = pair[1]->first_piece };
	struct hl_piece_writer writer = { 0 };
	uint32_t pieces_before = hl_pieces_in_use();

	hl_pieces_read(&earlier);
	hl_pieces_read(&later);
	while (earlier.record.key != UINT64_MAX || later.record.key != UINT64_MAX) {
		struct hl_piece_reader *lower = earlier.record.key < later.record.key ? &earlier : &later;
		hl_pieces_write(&writer, lower->record);
		if (earlier.record.key == later.record.key)
			hl_pieces_read(&earlier);
		hl_pieces_read(lower);
	}
	model.base_ns = HL_MIN(model.base_ns, pair[0]->base_ns);
	struct hl_moment_entry *merged = publish(&writer, model);
	if (!merged)
		return -1;
	uint32_t added_pieces = hl_pieces_in_use() - pieces_before;
	retire(pair[0]);
	added_pieces -= retire(pair[1]);
	if (!dropped->lasting) {
		dropped[1].entry = merged;
	} else {
		moments.lasting_pieces += added_pieces;
		if (index && !dropped[-1].lasting)
			dropped[-1].lasting = merged;
	}
	memmove(dropped, dropped + 1, (--moments.count - index) * sizeof *dropped);
	return (int64_t)writer.size;
}

/* The changes are written. Two moments never have one time, however coarse the clock. */
static struct hl_moment_entry *append(struct hl_piece_writer *writer, uint64_t since_ns, uint64_t now_ns)
{
	moments.latest_ns = HL_MAX(now_ns, moments.latest_ns + 1);
	struct hl_moment_entry *entry =
		publish(writer, (struct hl_moment_entry){ .time_ns = moments.latest_ns,
	                                                  .since_ns = since_ns,
	                                                  .base_ns = moments.printed_ns });
	moments.printed_ns = entry ? entry->time_ns : 0;
	return entry;
}

/* Two more each time that the run's length doubles, so a run ten times as long has a file only a little
 * larger. */
static uint32_t fewest(uint64_t now_ns)
{
	uint32_t count = FEWEST_AT_FIRST;

	for (uint64_t length_ns = 4000000000; length_ns <= now_ns && count < FEWEST_IN_THE_END;
	     length_ns *= 2)
		count += 2;
	return count;
}

/* Returns how long to pause for the work that it took. */
static uint64_t take(uint64_t since_ns, uint64_t now_ns)
{
	struct hl_piece_writer writer = { 0 };
	int64_t merged = 0;

	if (moments.count > MOST && drop_one() < 0)
		return 0;
	uint32_t cells = write_changes(&writer);
	struct hl_moment_entry *entry = append(&writer, since_ns, now_ns);
	if (entry)
		moments.kept[moments.count++] = (struct timed){ .entry = entry };
	while (merged >= 0 && (moments.count > MOST || (moments.count > fewest(now_ns) &&
	                                                hl_pieces_in_use() - moments.lasting_pieces >
	                                                        FREE_PIECES + cells / CELLS_PER_PIECE))) {
		merged = drop_one();
		writer.size += (uint64_t)HL_MAX(merged, 0);
	}
	return (uint64_t)cells * PAUSE_NS_PER_CELL + writer.size * PAUSE_NS_PER_BYTE;
}

uint64_t hl_moments_take_lasting(uint64_t now_ns)
{
	struct hl_piece_writer writer = { 0 };
	uint32_t pieces_before = hl_pieces_in_use();

	write_changes(&writer);
	struct hl_moment_entry *entry = append(&writer, now_ns, now_ns);
	if (!entry)
		return 0;
	moments.lasting_pieces += hl_pieces_in_use() - pieces_before;
	if (moments.count && !moments.kept[moments.count - 1].lasting)
		moments.kept[moments.count - 1].lasting = entry;
	return entry->time_ns;
}

void hl_moments_take(uint64_t since_ns, uint64_t now_ns)
{
	uint64_t step_ns = HL_MAX(now_ns / STEPS_PER_RUN, SHORTEST_STEP_NS), pause_ns = 0;

	if (hl_lock(&hl_storage_lock)) {
		pause_ns = take(since_ns, now_ns);
		hl_unlock(&hl_storage_lock);
	}
	HL_STORE(due_ns, now_ns + HL_MAX(step_ns, pause_ns));
}
