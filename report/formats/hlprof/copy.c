#include "report/formats/hlprof/copy.h"

#include "report/formats/pack/part.h"

#include "common/format/space.h"

#include <string.h>

enum { ATTEMPTS = 3 };

/* The order of copying. A table may refer to those after it, which then have all that it needs even while the
 * process runs. Unknown tables are copied first. */
static const uint32_t order[] = {
	HL_CHUNK_DUMP_SLOTS, HL_CHUNK_DUMPS,    HL_CHUNK_STACK_USAGE, HL_CHUNK_STACK_USAGE_FRAMES,
	HL_CHUNK_RESIDENCY,  HL_CHUNK_MOMENTS,  HL_CHUNK_FRAGMENTS,   HL_CHUNK_PAGES,
	HL_CHUNK_POOLS,      HL_CHUNK_MAPPINGS, HL_CHUNK_CELLS,       HL_CHUNK_REMOTES,
	HL_CHUNK_SIZES,      HL_CHUNK_TIMELINE, HL_CHUNK_REALLOCS,    HL_CHUNK_GROUPINGS,
	HL_CHUNK_POOL_NAMES, HL_CHUNK_TAGGINGS, HL_CHUNK_TAGS,        HL_CHUNK_THREADS,
	HL_CHUNK_NODES,      HL_CHUNK_FRAMES,   HL_CHUNK_FUNCTIONS,   HL_CHUNK_MODULES,
	HL_CHUNK_STRINGS,
};
/* Stands for all types that `order` lacks. Padding is never copied, so its number is free. */
enum { UNKNOWN_TABLES = HL_CHUNK_PADDING };

struct copier {
	struct hl_chunk_file file;
	struct hl_profile_copy *copy;
	struct hl_profile_header header;   /* the one that goes with the copied cells */
	struct hl_bytes earlier;           /* a second copy of a table, to see whether it changes */
	struct hl_entry_table cells;       /* only their ranges */
	size_t samples_start, samples_end; /* where the samples of RSS are in the image */
	bool fragments_moved; /* the moments or the samples changed while their fragments were copied */
};

static bool is_of(uint32_t table, uint32_t type)
{
	if (table != UNKNOWN_TABLES)
		return type == table;
	for (size_t i = 0; i < HL_COUNT_OF(order); i++)
		if (type == order[i])
			return false;
	return type != HL_CHUNK_PADDING;
}

static int copy_chunk(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                      struct hl_bytes *into)
{
	struct hl_chunk chunk;
	int result = hl_chunks_read_header(file, location, &chunk);

	if (result < 0 || !chunk.count)
		return result;
	size_t size = (size_t)chunk.count * chunk.entry_size, padding = -size % HL_CHUNK_ALIGN;
	chunk.size = sizeof chunk + size + padding;
	if (into->count + chunk.size > HL_PART_SIZE_LIMIT)
		return HL_FAIL(file->error, -EFBIG, "%s holds more than 2 GiB, which is the limit for a pack",
		               file->path);
	hl_bytes_add(into, &chunk, sizeof chunk);
	uint8_t *entries = hl_bytes_extend(into, size + padding);
	memset(entries + size, 0, padding);
	return hl_chunks_copy(file, location->offset + sizeof chunk, entries, size);
}

static int copy_table(struct hl_chunk_file *file, uint32_t table, struct hl_bytes *into)
{
	int result = hl_chunks_refresh(file);

	for (size_t i = 0; result == 0 && i < file->chunks.count; i++)
		if (is_of(table, file->chunks.items[i].type))
			result = copy_chunk(file, &file->chunks.items[i], into);
	return result < 0 ? result : hl_chunks_refresh(file);
}

static struct hl_chunk *chunk_at(const struct hl_bytes *image, size_t offset)
{
	return (struct hl_chunk *)(image->items + offset);
}

static void note_cells(struct copier *copier, size_t start)
{
	const struct hl_bytes *image = &copier->copy->image;

	copier->cells.ranges.count = 0;
	for (size_t at = start; at < image->count; at += chunk_at(image, at)->size)
		HL_PUSH(copier->cells.ranges,
		        { .first_id = chunk_at(image, at)->first_id, .count = chunk_at(image, at)->count });
	hl_table_sort(&copier->cells);
}

/* Remotes are copied after the cells, so some may be of cells that are too new for the copy. */
static void drop_early_frees(const struct copier *copier, size_t start)
{
	const struct hl_bytes *image = &copier->copy->image;

	for (size_t at = start; at < image->count; at += chunk_at(image, at)->size) {
		const struct hl_chunk *chunk = chunk_at(image, at);
		uint8_t *entry = image->items + at + sizeof *chunk;
		for (size_t i = 0; i < chunk->count && chunk->entry_size >= HL_SHORTEST_CELL; i++) {
			struct hl_cell remote;
			size_t index;
			memcpy(&remote, entry, HL_SHORTEST_CELL);
			if (!hl_table_find(&copier->cells, remote.subject, &index))
				memset(entry, 0, chunk->entry_size);
			entry += chunk->entry_size;
		}
	}
}

static int copy_aside(struct copier *copier, uint32_t table)
{
	copier->earlier.count = 0;
	return copy_table(&copier->file, table, &copier->earlier);
}

static bool differs_from_aside(const struct copier *copier, size_t start, size_t end)
{
	return copier->earlier.count != end - start ||
	       (end > start &&
	        memcmp(copier->earlier.items, copier->copy->image.items + start, end - start) != 0);
}

/* Copies the peaks and epochs of the spaces other than the heap. Returns whether any epoch differed. */
static bool take_other_peaks(struct hl_profile_header *header, const struct hl_profile_header *source)
{
	bool has_moved = false;

	for (int space = HL_SPACE_HEAP + 1; space < HL_SPACE_COUNT; space++) {
		size_t peak = hl_space_layouts[space].peak_at, epoch = hl_space_layouts[space].epoch_at;
		has_moved |=
			memcmp((char *)header + epoch, (const char *)source + epoch, sizeof(uint32_t)) != 0;
		memcpy((char *)header + epoch, (const char *)source + epoch, sizeof(uint32_t));
		memcpy((char *)header + peak, (const char *)source + peak, sizeof(uint64_t));
	}
	return has_moved;
}

/* After a table was copied to `start` in the image: notes what the process changed meanwhile, and keeps the
 * header that fits the copied cells. */
static int check_for_changes(struct copier *copier, uint32_t table, size_t start, size_t previous_start)
{
	struct hl_profile_copy *copy = copier->copy;
	const struct hl_profile_header *now = &copier->file.header, before = copier->header;
	int result = 0;

	switch (table) {
	case HL_CHUNK_RESIDENCY:
		copier->samples_start = start;
		copier->samples_end = copy->image.count;
		return 0;
	case HL_CHUNK_FRAGMENTS:
		result = copy_aside(copier, HL_CHUNK_MOMENTS);
		copier->fragments_moved = differs_from_aside(copier, previous_start, start);
		if (result == 0)
			result = copy_aside(copier, HL_CHUNK_RESIDENCY);
		copier->fragments_moved |=
			differs_from_aside(copier, copier->samples_start, copier->samples_end);
		take_other_peaks(&copier->header, now);
		return result;
	case HL_CHUNK_MAPPINGS:
		copy->peak_moved = take_other_peaks(&copier->header, now);
		result = copy_aside(copier, HL_CHUNK_REMOTES);
		copier->header = *now;
		return result;
	case HL_CHUNK_CELLS:
		note_cells(copier, start);
		return 0;
	case HL_CHUNK_REMOTES:
		copy->peak_moved |= now->peak_epoch != before.peak_epoch;
		copy->frees_moved = differs_from_aside(copier, start, copy->image.count);
		if (copy->frees_moved)
			drop_early_frees(copier, start);
		copier->header = *now;
		take_other_peaks(&copier->header, &before);
		return 0;
	default:
		return 0;
	}
}

static int copy_once(struct copier *copier)
{
	struct hl_bytes *image = &copier->copy->image;
	uint32_t state = copier->file.header.state; /* the tables may be from before it exited */
	size_t previous_start = 0;

	image->count = 0;
	hl_bytes_extend(image, sizeof copier->header);
	int result = copy_table(&copier->file, UNKNOWN_TABLES, image);
	for (size_t i = 0; result == 0 && i < HL_COUNT_OF(order); i++) {
		size_t start = image->count;
		result = copy_table(&copier->file, order[i], image);
		if (result == 0)
			result = check_for_changes(copier, order[i], start, previous_start);
		previous_start = start;
	}
	copier->header.state = state;
	copier->header.header_size = sizeof copier->header;
	copier->header.used_size = image->count;
	memcpy(image->items, &copier->header, sizeof copier->header);
	return result;
}

int hl_profile_copy_take(const char *path, struct hl_profile_copy *copy, struct hl_error *error)
{
	struct copier copier = { .copy = copy };
	int result = hl_chunks_open(&copier.file, path, NULL, error);

	if (result == 0)
		result = hl_chunks_refresh(&copier.file);
	for (int attempt = 0; result == 0 && attempt < ATTEMPTS; attempt++) {
		result = copy_once(&copier);
		if (!copy->peak_moved && !copy->frees_moved && !copier.fragments_moved &&
		    copier.header.state == copier.file.header.state)
			break;
	}
	free(copier.earlier.items);
	free(copier.cells.ranges.items);
	hl_chunks_close(&copier.file);
	return result;
}
