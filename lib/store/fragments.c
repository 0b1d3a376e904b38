#include "store/fragments.h"

#include "base/memory.h"
#include "store/chunks.h"

#include <string.h>

/* Others can write to the file, so links and sizes are kept here as well, and never read back. */
struct place {
	struct hl_fragment *piece;
	uint32_t next, size;
};

static struct pieces {
	struct hl_chunk_table table;
	struct hl_array places; /* by id */
	uint32_t first_free;
} pieces;

void hl_fragments_reset(void)
{
	pieces = (struct pieces){ .table = HL_TABLE(HL_CHUNK_FRAGMENTS, struct hl_fragment) };
}

static struct place *place_of(uint32_t id)
{
	return (struct place *)pieces.places.items + id;
}

static uint32_t take_piece(void)
{
	static const struct hl_fragment empty;
	uint32_t id = pieces.first_free;
	struct hl_fragment *piece = NULL;

	if (id) {
		pieces.first_free = place_of(id)->next;
		piece = memcpy(place_of(id)->piece, &empty, sizeof empty);
	} else if (hl_array_fit(&pieces.places, pieces.table.count + 2, sizeof(struct place))) {
		piece = hl_table_add(&pieces.table, &empty, 1, &id);
	}
	if (piece)
		*place_of(id) = (struct place){ .piece = piece };
	return id;
}

static void finish_piece(struct hl_fragment_writer *writer, uint32_t next)
{
	struct place *last = place_of(writer->last);

	last->piece->next = last->next = next;
	last->piece->size = last->size;
	writer->checksum = hl_fragment_checksum(writer->checksum, last->piece);
}

static bool start_piece(struct hl_fragment_writer *writer)
{
	uint32_t id = writer->has_failed ? 0 : take_piece();

	writer->has_failed = !id;
	if (!id)
		return false;
	if (writer->last)
		finish_piece(writer, id);
	else
		writer->first = id;
	writer->last = id;
	writer->count++;
	return true;
}

void hl_fragments_write(struct hl_fragment_writer *writer, struct hl_moment_row record)
{
	uint8_t step[HL_VARINT_MAX];
	size_t size = (size_t)(hl_varint_put(step, record.key - writer->key) - step) + record.size;

	if ((!writer->last ||
	     place_of(writer->last)->size + size > sizeof(((struct hl_fragment *)0)->bytes)) &&
	    !start_piece(writer))
		return;
	struct place *last = place_of(writer->last);
	memcpy(hl_varint_put(last->piece->bytes + last->size, record.key - writer->key), record.fields,
	       record.size);
	last->size += (uint32_t)size;
	writer->size += size;
	writer->key = record.key;
}

bool hl_fragments_finish(struct hl_fragment_writer *writer)
{
	if (writer->has_failed)
		hl_fragments_release(writer->first);
	else if (writer->last)
		finish_piece(writer, 0);
	return !writer->has_failed;
}

void hl_fragments_read(struct hl_fragment_reader *reader)
{
	struct hl_moment_row *record = &reader->record;
	uint64_t step, field;

	if (reader->at == reader->end && reader->next) {
		const struct place *place = place_of(reader->next);
		reader->at = place->piece->bytes;
		reader->end = reader->at + place->size;
		reader->next = place->next;
	}
	bool is_read = hl_varint_get(&reader->at, reader->end, &step);
	record->fields = reader->at;
	for (int i = 0; is_read && i < HL_MOMENT_FIELDS; i++)
		is_read = hl_varint_get(&reader->at, reader->end, &field);
	record->key = is_read ? record->key + step : UINT64_MAX;
	record->size = (size_t)(reader->at - record->fields);
}

void hl_fragments_release(uint32_t first)
{
	for (uint32_t id = first; id;) {
		uint32_t next = place_of(id)->next;
		place_of(id)->next = pieces.first_free;
		pieces.first_free = id;
		id = next;
	}
}
