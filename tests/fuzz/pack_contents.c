/* Gets behind a pack's compression and checksums. The input is fields with SEPARATOR between them: the names,
 * the head of the index, and then a profile and an index entry for each process. Head and entries lack their
 * first number, which is a compressed size. */
#include "report/formats/pack/read.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define SEPARATOR "<field>"

/* Empty past the end. */
static struct hl_bytes next_field(struct hl_bytes *input)
{
	const uint8_t *end = memmem(input->items, input->count, SEPARATOR, strlen(SEPARATOR));
	struct hl_bytes field = { .items = input->items,
		                  .count = end ? (size_t)(end - input->items) : input->count };
	size_t taken = field.count + (end ? strlen(SEPARATOR) : 0);

	input->items += taken;
	input->count -= taken;
	return field;
}

static size_t add_part(struct hl_bytes *pack, struct hl_bytes content)
{
	size_t start = pack->count;

	if (content.count)
		hl_part_compress(&content, pack);
	return pack->count - start;
}

static void add_sized_block(struct hl_bytes *index, size_t size, struct hl_bytes rest)
{
	struct hl_bytes block = { 0 };

	hl_bytes_add_number(&block, size);
	hl_bytes_add(&block, rest.items, rest.count);
	hl_bytes_add_block(index, &block);
	free(block.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hl_bytes input = { .items = (uint8_t *)data, .count = size };
	struct hl_bytes names = next_field(&input), head = next_field(&input);
	struct hl_bytes pack = { 0 }, index = { 0 }, entries = { 0 };
	struct hl_pack_mark mark = hl_pack_mark((struct hl_extent){ 0 });
	size_t processes = 0;

	hl_bytes_add(&pack, &mark, sizeof mark);
	for (; input.count; processes++) {
		size_t profile_size = add_part(&pack, next_field(&input));
		add_sized_block(&entries, profile_size, next_field(&input));
	}
	add_sized_block(&index, add_part(&pack, names), head);
	hl_bytes_add_number(&index, processes);
	hl_bytes_add(&index, entries.items, entries.count);
	mark.index.offset = pack.count;
	mark.index.size = add_part(&pack, index);
	hl_bytes_add(&pack, &mark, sizeof mark);
	fuzz_report(pack.items, pack.count);
	free(entries.items);
	free(index.items);
	free(pack.items);
	return 0;
}
