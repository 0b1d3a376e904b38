#include "report/write/html/block.h"

#include "report/util/memory.h"

#include <sys/param.h>
#include <zlib.h>

enum { LEVEL = 4, LINE_BYTES = 720 }; /* mail wants lines of under 1,000 characters */

void hl_block_object(struct hl_emitter *out, const char *key)
{
	hl_emit_object(out, key);
	hl_emit_int(out, "", 0);
}

void hl_block_open(struct hl_block *block)
{
	block->out = (struct hl_emitter){ open_memstream(&block->text, &block->size), .is_dense = true };
	if (!block->out.stream)
		hl_out_of_memory();
	hl_block_object(&block->out, NULL);
}

static void put_base64(const unsigned char *bytes, size_t size, FILE *page)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t taken = MIN(size - at, (size_t)3);
		uint32_t bits = 0;
		for (size_t i = 0; i < taken; i++)
			bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		if (at % LINE_BYTES == 0)
			putc_unlocked('\n', page);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= taken ? digits[bits >> (18 - 6 * i) & 63] : '=', page);
	}
}

size_t hl_block_close(struct hl_block *block, const char *id, FILE *page)
{
	hl_emit_end_object(&block->out);
	if (ferror(block->out.stream) | fclose(block->out.stream))
		hl_out_of_memory();

	uLongf size = compressBound(block->size);
	unsigned char *packed = hl_alloc(size, 1);
	if (compress2(packed, &size, (const Bytef *)block->text, block->size, LEVEL) != Z_OK)
		hl_out_of_memory();
	fprintf(page, "<script type=\"application/octet-stream\" id=\"data-%s\">", id);
	put_base64(packed, size, page);
	fputs("\n</script>\n", page);
	free(packed);
	free(block->text);
	return size / 3 * 4;
}
