#include "report/formats/pack/write.h"

#include "report/formats/pack/name_book.h"
#include "report/formats/pack/read.h"

static void write_mark(struct hl_pack_writer *pack, struct hl_extent index)
{
	struct hl_pack_mark mark = hl_pack_mark(index);

	fwrite(&mark, sizeof mark, 1, pack->out);
	pack->written += sizeof mark;
}

static int write_part(struct hl_pack_writer *pack, const struct hl_bytes *content, struct hl_extent *extent,
                      struct hl_error *error)
{
	struct hl_bytes stored = { 0 };

	if (!hl_part_compress(content, &stored))
		return HL_FAIL(error, -EFBIG,
		               "a part of the pack would hold more than 2 GiB, which is the limit");
	fwrite(stored.items, 1, stored.count, pack->out);
	*extent = (struct hl_extent){ pack->written, stored.count };
	pack->written += stored.count;
	free(stored.items);
	return 0;
}

struct hl_pack_writer hl_pack_begin(FILE *out)
{
	struct hl_pack_writer pack = { .out = out };

	write_mark(&pack, (struct hl_extent){ 0 });
	return pack;
}

int hl_pack_add(struct hl_pack_writer *pack, const struct hl_process *process, const struct hl_bytes *profile,
                struct hl_error *error)
{
	struct hl_extent extent = { 0 };
	int result = profile ? write_part(pack, profile, &extent, error) : 0;

	hl_pack_index_add_process(&pack->entries, process, extent.size);
	return result;
}

int hl_pack_finish(struct hl_pack_writer *pack, const struct hl_run *run, const struct hl_name_book *names,
                   struct hl_error *error)
{
	struct hl_bytes content = { 0 };
	struct hl_extent extent = { 0 };

	hl_name_book_encode(names, &content);
	int result = write_part(pack, &content, &extent, error);
	content.count = 0;
	hl_pack_index_add_head(&content, run, extent.size);
	hl_bytes_add(&content, pack->entries.items, pack->entries.count);
	if (result == 0)
		result = write_part(pack, &content, &extent, error);
	if (result == 0)
		write_mark(pack, extent);
	free(content.items);
	return result;
}
