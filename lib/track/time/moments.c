#include "track/time/moments.h"

#include "base/memory.h"
#include "base/quota.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "store/fragments.h"
#include "track/resident/cell_rows.h"
#include "track/spaces.h"
#include "track/stacks/stack_quota.h"

#include <string.h>

/* A run keeps at least the FEWEST timed moments. It keeps more, up to MOST, while they take no more room than
 * half of the cells do, plus FREE_FRAGMENTS. */
enum { FEWEST_AT_FIRST = 4, FEWEST_IN_THE_END = 16, MOST = 64, FREE_FRAGMENTS = 256, CELLS_PER_FRAGMENT = 8 };
enum { FIRST_NS = 2000000, SHORTEST_STEP_NS = 500000, STEPS_PER_RUN = 48 };
enum { PAUSE_NS_PER_CELL = 2000, PAUSE_NS_PER_BYTE = 2500 }; /* 200 times what the work takes */

/* Repeats what the library needs of a moment's entry, since anyone may change the file. */
struct moment {
	struct hl_moment_entry *entry;
	struct hl_dump_slot *dump; /* NULL for a timed one */
	uint64_t time_ns, since_ns, base_ns;
	uint32_t first_fragment, fragment_count;
	bool has_label;
};

/* A table whose entries are reused. Each starts with a 64-bit time, which is 0 while it is not in use. */
struct slot_table {
	struct hl_chunk_table table;
	struct hl_array spare; /* pointers to the released entries */
	uint32_t spare_count;
};

enum moment_kind { TIMED, DUMP };

static struct moments {
	struct slot_table entries, dumps;
	struct hl_array list;                   /* by time */
	uint32_t counts[2], fragment_counts[2]; /* by kind */
	uint32_t label_count, longest_chain;
	uint64_t latest_ns;
	uint32_t cell_count;    /* at the latest moment */
	uint64_t written_bytes; /* of rows, for the latest timed moment and the merges that followed it */

	/* A hash of each cell at the latest moment, by id. A moment stores only the cells whose hash
	 * changed. */
	struct hl_array fingerprints[HL_SPACE_COUNT];
	uint64_t fingerprint_ns; /* when they were taken; 0 if the next moment must store all cells */
} moments;

static uint64_t due_ns HL_CACHE_LINE;

void hl_moments_reset(void)
{
	moments = (struct moments){ .entries.table = HL_TABLE(HL_CHUNK_MOMENTS, struct hl_moment_entry),
		                    .dumps.table = HL_TABLE(HL_CHUNK_DUMP_SLOTS, struct hl_dump_slot),
		                    .fingerprints[HL_SPACE_HEAP].use = HL_MEMORY_WITHHELD };
	hl_fragments_reset();
	due_ns = HL_SETTING(TIME_ENABLED) ? FIRST_NS : UINT64_MAX;
}

bool hl_moments_are_due(uint64_t now_ns)
{
	return now_ns >= HL_LOAD(due_ns);
}

/* Writes `entry`, whose time must be 0, and then publishes it by storing the time. */
static void *add_slot(struct slot_table *slots, const void *entry, uint64_t time_ns)
{
	uint64_t *slot = NULL;
	uint32_t id;

	if (slots->spare_count)
		slot = memcpy(((void **)slots->spare.items)[--slots->spare_count], entry,
		              slots->table.entry_size);
	else if (hl_array_fit(&slots->spare, slots->table.count + 1, sizeof slot))
		slot = hl_table_add(&slots->table, entry, 1, &id);
	if (slot)
		HL_PUBLISH(*slot, time_ns);
	return slot;
}

static void release_slot(struct slot_table *slots, void *slot)
{
	HL_STORE(*(uint64_t *)slot, 0);
	HL_ORDER_STORES();
	((void **)slots->spare.items)[slots->spare_count++] = slot;
}

static void write_if_changed(struct hl_fragment_writer *writer, uint64_t key, struct hl_cell cell,
                             uint32_t *fingerprint)
{
	uint64_t fields[HL_MOMENT_FIELDS], hash = 0;
	uint8_t bytes[HL_MOMENT_FIELDS * HL_VARINT_MAX], *end = bytes;

	hl_moment_fields_of(cell, fields);
	for (int i = 0; i < HL_MOMENT_FIELDS; i++)
		hash = hl_checksum_add(hash, fields[i]);
	if (*fingerprint == (uint32_t)(hash >> 32) && moments.fingerprint_ns)
		return;
	*fingerprint = (uint32_t)(hash >> 32);
	for (int i = 0; i < HL_MOMENT_FIELDS; i++)
		end = hl_varint_put(end, fields[i]);
	hl_fragments_write(writer, (struct hl_moment_row){ key, bytes, (size_t)(end - bytes) });
}

static void write_changes(struct hl_fragment_writer *writer)
{
	struct hl_cell cell;

	moments.cell_count = 0;
	for (enum hl_space space = 0; space < HL_SPACE_COUNT; space++) {
		struct hl_array *fingerprints = &moments.fingerprints[space];
		for (uint32_t id = 0; !writer->has_failed && hl_space_next_cell(space, &id, &cell);) {
			moments.cell_count++;
			writer->has_failed = !hl_array_fit(fingerprints, id + 1, sizeof(uint32_t));
			if (!writer->has_failed)
				write_if_changed(writer, hl_moment_key(space, id), cell,
				                 (uint32_t *)fingerprints->items + id);
		}
	}
}

static enum moment_kind kind_of(const struct moment *moment)
{
	return moment->dump ? DUMP : TIMED;
}

static uint32_t count(void)
{
	return moments.counts[TIMED] + moments.counts[DUMP];
}

static struct moment *moment_at(uint32_t index)
{
	return (struct moment *)moments.list.items + index;
}

/* Gives the moment the fragments that were written, and an entry. False if there is no room. */
static bool publish(struct hl_fragment_writer *writer, struct moment *moment)
{
	moments.written_bytes += writer->size;
	if (!hl_fragments_finish(writer))
		return false;
	struct hl_moment_entry entry = { .since_ns = moment->since_ns,
		                         .base_ns = moment->base_ns,
		                         .checksum = writer->checksum,
		                         .first_fragment = writer->first,
		                         .field_count = HL_MOMENT_FIELDS };
	moment->entry = add_slot(&moments.entries, &entry, moment->time_ns);
	if (!moment->entry) {
		hl_fragments_release(writer->first);
		return false;
	}
	moment->first_fragment = writer->first;
	moment->fragment_count = writer->count;
	moments.longest_chain = HL_MAX(moments.longest_chain, writer->count);
	return true;
}

static void add_to_counts(const struct moment *moment, int sign)
{
	moments.counts[kind_of(moment)] += (uint32_t)sign;
	moments.label_count += (uint32_t)sign * moment->has_label;
	moments.fragment_counts[kind_of(moment)] += (uint32_t)sign * moment->fragment_count;
}

static void release(const struct moment *moment)
{
	release_slot(&moments.entries, moment->entry);
	hl_fragments_release(moment->first_fragment);
	add_to_counts(moment, -1);
}

/* The moment of this kind whose removal leaves the shortest gap, or NULL. It is never the latest moment, nor
 * among the first eighth or the last quarter of the dumps. Dumps with a label are spared while they are under
 * half. */
static struct moment *least_needed(enum moment_kind kind)
{
	uint32_t of_kind = moments.counts[kind], rank = 0;
	uint32_t first = kind == DUMP ? of_kind / 8 : 0, end = kind == DUMP ? of_kind - of_kind / 4 : of_kind;
	bool spares_labels = moments.label_count < of_kind / 2;
	uint64_t shortest_ns = UINT64_MAX;
	struct moment *best = NULL;

	for (uint32_t i = 0; i + 1 < count() && rank < end; i++) {
		struct moment *moment = moment_at(i);
		if (kind_of(moment) != kind || rank++ < first || (spares_labels && moment->has_label))
			continue;
		uint64_t before_ns = i ? moment[-1].time_ns : 0;
		uint64_t gap_ns = HL_MAX(moment[1].since_ns, before_ns) - before_ns;
		if (gap_ns < shortest_ns) {
			shortest_ns = gap_ns;
			best = moment;
		}
	}
	return best;
}

static void merge_chains(struct hl_fragment_writer *writer, const struct moment *pair)
{
	struct hl_fragment_reader earlier = { .next = pair[0].first_fragment },
				  later = { .next = pair[1].first_fragment };

	hl_fragments_read(&earlier);
	hl_fragments_read(&later);
	while (earlier.row.key != UINT64_MAX || later.row.key != UINT64_MAX) {
		struct hl_fragment_reader *lower = earlier.row.key < later.row.key ? &earlier : &later;
		hl_fragments_write(writer, lower->row);
		if (earlier.row.key == later.row.key)
			hl_fragments_read(&earlier);
		hl_fragments_read(lower);
	}
}

/* Merges the least needed moment into its successor. The merged moment is published before the two that it
 * replaces are released. */
static bool merge_one(enum moment_kind kind)
{
	struct moment *pair = least_needed(kind);
	struct hl_fragment_writer writer = { 0 };

	if (!pair)
		return false;
	struct moment merged = pair[1];
	merged.base_ns = HL_MIN(merged.base_ns, pair[0].base_ns);
	merge_chains(&writer, pair);
	if (!publish(&writer, &merged))
		return false;
	if (kind == DUMP) {
		hl_note_flag(HL_FLAG_DUMPS_THINNED);
		release_slot(&moments.dumps, pair[0].dump);
	}
	release(&pair[0]);
	release(&pair[1]);
	pair[0] = merged;
	add_to_counts(&merged, 1);
	memmove(pair + 1, pair + 2, (size_t)(moment_at(count()) - (pair + 1)) * sizeof *pair);
	return true;
}

/* A quarter of history's share is for the entries of dumps, and the rest is for fragments. Room is left for
 * the next moment, for a merged one, and for the rows of two samples of RSS. */
static void fit_to_quota(void)
{
	hl_stack_quota_update();

	uint64_t for_dumps = hl_quota_part(HL_SHARE_HISTORY) / 4;
	uint64_t most_dumps = for_dumps / (sizeof(struct hl_dump_slot) + sizeof(struct hl_moment_entry));
	uint64_t most_fragments = (hl_quota_for_history() - for_dumps) / sizeof(struct hl_fragment);
	const uint32_t *fragments = moments.fragment_counts;

	most_fragments -= HL_MIN(most_fragments, 2 * (uint64_t)hl_cell_rows_fragments());
	while (moments.counts[DUMP] > most_dumps && merge_one(DUMP))
		continue;
	while (fragments[TIMED] + fragments[DUMP] + 2 * (uint64_t)moments.longest_chain > most_fragments) {
		enum moment_kind larger =
			fragments[DUMP] > fragments[TIMED] && moments.counts[DUMP] > 2 ? DUMP : TIMED;
		if (!merge_one(larger) && (moments.counts[DUMP] <= 2 || !merge_one(DUMP)))
			break;
	}
}

/* Adds a timed moment, and returns it or NULL. No two moments get the same time, however coarse the clock. */
static struct moment *append(uint64_t since_ns, uint64_t now_ns)
{
	struct hl_fragment_writer writer = { 0 };

	if (!hl_array_fit(&moments.list, count() + 1, sizeof(struct moment)))
		return NULL;
	struct moment *moment = moment_at(count());
	moments.latest_ns = HL_MAX(now_ns, moments.latest_ns + 1);
	*moment = (struct moment){ .time_ns = moments.latest_ns,
		                   .since_ns = since_ns,
		                   .base_ns = moments.fingerprint_ns };
	write_changes(&writer);
	moments.fingerprint_ns = publish(&writer, moment) ? moment->time_ns : 0;
	if (!moments.fingerprint_ns)
		return NULL;
	add_to_counts(moment, 1);
	return moment;
}

/* How many timed moments are always kept: two more each time the run's length doubles, so that a run ten
 * times as long has only a slightly larger file. */
static uint32_t fewest(uint64_t now_ns)
{
	uint32_t least = FEWEST_AT_FIRST;

	for (uint64_t length_ns = 4000000000; length_ns <= now_ns && least < FEWEST_IN_THE_END;
	     length_ns *= 2)
		least += 2;
	return least;
}

static bool are_too_many(uint64_t now_ns)
{
	return moments.counts[TIMED] > MOST ||
	       (moments.counts[TIMED] > fewest(now_ns) &&
	        moments.fragment_counts[TIMED] > FREE_FRAGMENTS + moments.cell_count / CELLS_PER_FRAGMENT);
}

/* Returns how long to wait before the next moment, given the work that this one took. */
static uint64_t take(uint64_t since_ns, uint64_t now_ns)
{
	moments.written_bytes = 0;
	if (moments.counts[TIMED] > MOST && !merge_one(TIMED))
		return 0;
	append(since_ns, now_ns);
	while (are_too_many(now_ns) && merge_one(TIMED))
		continue;
	fit_to_quota();
	return (uint64_t)moments.cell_count * PAUSE_NS_PER_CELL + moments.written_bytes * PAUSE_NS_PER_BYTE;
}

uint64_t hl_moments_take_dump(const struct hl_dump_slot *dump, uint64_t now_ns)
{
	struct moment *moment = append(now_ns, now_ns);
	struct hl_dump_slot *slot = moment ? add_slot(&moments.dumps, dump, moment->time_ns) : NULL;

	if (!slot)
		return 0;
	add_to_counts(moment, -1);
	moment->dump = slot;
	moment->has_label = *dump->label;
	add_to_counts(moment, 1);
	fit_to_quota();
	return moments.latest_ns;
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
