#include "store/pieces.h"

#include "base/memory.h"
#include "store/chunks.h"

#include <string.h>

static struct pieces {
	struct hl_table table;
	struct hl_array by_id; /* pointers */
	uint32_t first_free, in_use;
} pieces;

void hl_pieces_reset(void)
{
	pieces = (struct pieces){ .table = HL_TABLE(HL_CHUNK_PIECES, struct hl_piece) };
}

uint32_t hl_pieces_in_use(void)
{
	return pieces.in_use;
}

static struct hl_piece **place_of(uint32_t id)
{
	return (struct hl_piece **)pieces.by_id.items + id;
}

static uint32_t take_piece(void)
{
	static const struct hl_piece empty;
	uint32_t id = pieces.first_free;

	if (id) {
		pieces.first_free = (*place_of(id))->next;
		**place_of(id) = empty;
	} else if (hl_array_fit(&pieces.by_id, pieces.table.count + 2, sizeof(struct hl_piece *))) {
		struct hl_piece *piece = hl_table_add(&pieces.table, &empty, 1, &id);
		*place_of(id) = piece;
	}
	pieces.in_use += id != 0;
	return id;
}

static bool start_piece(struct hl_piece_writer *writer)
{
	uint32_t id = writer->has_failed ? 0 : take_piece();

	writer->has_failed = !id;
	if (!id)
		return false;
	if (writer->last) {
		writer->last->next = id;
		writer->checksum = hl_piece_checksum(writer->checksum, writer->last);
	} else {
		writer->first = id;
	}
	writer->last = *place_of(id);
	return true;
}

void hl_pieces_write(struct hl_piece_writer *writer, struct hl_piece_record record)
{
	uint8_t step[HL_VARINT_MAX];
	size_t size = (size_t)(hl_varint_put(step, record.key - writer->key) - step) + record.size;

	if ((!writer->last || writer->last->size + size > sizeof writer->last->bytes) && !start_piece(writer))
		return;
	memcpy(hl_varint_put(writer->last->bytes + writer->last->size, record.key - writer->key),
	       record.fields, record.size);
	writer->last->size += (uint32_t)size;
	writer->size += size;
	writer->key = record.key;
}

bool hl_pieces_finish(struct hl_piece_writer *writer)
{
	if (writer->has_failed)
		hl_pieces_release(writer->first);
	else if (writer->last)
		writer->checksum = hl_piece_checksum(writer->checksum, writer->last);
	return !writer->has_failed;
}

void hl_pieces_read(struct hl_piece_reader *reader)
{
	uint64_t step;

	if (reader->at == reader->end && reader->next) {
		const struct hl_piece *piece = *place_of(reader->next);
		reader->at = piece->bytes;
		reader->end = piece->bytes + piece->size;
		reader->next = piece->next;
	}
	if (!hl_varint_get(&reader->at, reader->end, &step)) {
		reader->record.key = UINT64_MAX;
		return;
	}
	reader->record.key += step;
	reader->record.fields = reader->at;
	for (int fields = 0; fields < HL_MOMENT_FIELDS; reader->at++)
		fields += *reader->at < 0x80;
	reader->record.size = (size_t)(reader->at - reader->record.fields);
}

void hl_pieces_release(uint32_t first)
{
	for (uint32_t id = first; id; pieces.in_use--) {
		uint32_t next = (*place_of(id))->next;
		(*place_of(id))->next = pieces.first_free;
		pieces.first_free = id;
		id = next;
	}
}
