#include "store/fragments.h"

#include "base/memory.h"
#include "store/chunks.h"

#include <string.h>

/* Links and sizes are kept here as well, and never read back, since anyone may change the file. */
struct fragment_link {
	struct hl_fragment *fragment;
	uint32_t next, size;
};

static struct fragments {
	struct hl_chunk_table table;
	struct hl_array links; /* by id */
	uint32_t first_free;
} fragments;

void hl_fragments_reset(void)
{
	fragments = (struct fragments){ .table = HL_TABLE(HL_CHUNK_FRAGMENTS, struct hl_fragment) };
}

static struct fragment_link *link_of(uint32_t id)
{
	return (struct fragment_link *)fragments.links.items + id;
}

static uint32_t take_fragment(void)
{
	static const struct hl_fragment empty;
	uint32_t id = fragments.first_free;
	struct hl_fragment *fragment = NULL;

	if (id) {
		fragments.first_free = link_of(id)->next;
		fragment = memcpy(link_of(id)->fragment, &empty, sizeof empty);
	} else if (hl_array_fit(&fragments.links, fragments.table.count + 2, sizeof(struct fragment_link))) {
		fragment = hl_table_add(&fragments.table, &empty, 1, &id);
	}
	if (fragment)
		*link_of(id) = (struct fragment_link){ .fragment = fragment };
	return id;
}

static void finish_fragment(struct hl_fragment_writer *writer, uint32_t next)
{
	struct fragment_link *last = link_of(writer->last);

	last->fragment->next = last->next = next;
	last->fragment->size = last->size;
	writer->checksum = hl_fragment_checksum(writer->checksum, last->fragment);
}

static bool start_fragment(struct hl_fragment_writer *writer)
{
	uint32_t id = writer->has_failed ? 0 : take_fragment();

	writer->has_failed = !id;
	if (!id)
		return false;
	if (writer->last)
		finish_fragment(writer, id);
	else
		writer->first = id;
	writer->last = id;
	writer->count++;
	return true;
}

void hl_fragments_write(struct hl_fragment_writer *writer, struct hl_moment_row row)
{
	uint8_t step[HL_VARINT_MAX];
	size_t size = (size_t)(hl_varint_put(step, row.key - writer->key) - step) + row.size;

	if ((!writer->last ||
	     link_of(writer->last)->size + size > sizeof(((struct hl_fragment *)0)->bytes)) &&
	    !start_fragment(writer))
		return;
	struct fragment_link *last = link_of(writer->last);
	memcpy(hl_varint_put(last->fragment->bytes + last->size, row.key - writer->key), row.fields,
	       row.size);
	last->size += (uint32_t)size;
	writer->size += size;
	writer->key = row.key;
}

bool hl_fragments_finish(struct hl_fragment_writer *writer)
{
	if (writer->has_failed)
		hl_fragments_release(writer->first);
	else if (writer->last)
		finish_fragment(writer, 0);
	return !writer->has_failed;
}

void hl_fragments_read(struct hl_fragment_reader *reader)
{
	struct hl_moment_row *row = &reader->row;
	uint64_t step, field;

	if (reader->at == reader->end && reader->next) {
		const struct fragment_link *fragment_link = link_of(reader->next);
		reader->at = fragment_link->fragment->bytes;
		reader->end = reader->at + fragment_link->size;
		reader->next = fragment_link->next;
	}
	bool is_read = hl_varint_get(&reader->at, reader->end, &step);
	row->fields = reader->at;
	for (int i = 0; is_read && i < HL_MOMENT_FIELDS; i++)
		is_read = hl_varint_get(&reader->at, reader->end, &field);
	row->key = is_read ? row->key + step : UINT64_MAX;
	row->size = (size_t)(reader->at - row->fields);
}

void hl_fragments_release(uint32_t first)
{
	for (uint32_t id = first; id;) {
		uint32_t next = link_of(id)->next;
		link_of(id)->next = fragments.first_free;
		fragments.first_free = id;
		id = next;
	}
}
