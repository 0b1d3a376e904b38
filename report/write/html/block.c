#include "report/write/html/block.h"

#include <inttypes.h>
#include <sys/param.h>
#include <zlib.h>

enum { LEVEL = 4, LINE_BYTES = 720 }; /* mail wants lines of under 1,000 letters */

/* So that every real member has a comma before it. */
#define OBJECT_START "{\"\":0"

void hl_block_open(struct hl_block *block)
{
	block->out = open_memstream(&block->text, &block->size);
	if (!block->out)
		hl_out_of_memory();
	fputs(OBJECT_START, block->out);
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
	hl_block_end_object(block->out);
	if (ferror(block->out) | fclose(block->out))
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

void hl_block_add(FILE *out, const char *key, json_t *value)
{
	fprintf(out, ",\"%s\":", key);
	hl_json_dump(out, value, JSON_COMPACT | JSON_ENCODE_ANY);
}

void hl_block_add_numbers(FILE *out, const char *key, const int64_t *numbers, size_t count)
{
	fprintf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%" PRId64, i ? "," : "", numbers[i]);
	fputc(']', out);
}

void hl_block_begin_object(FILE *out, const char *key)
{
	fprintf(out, ",\"%s\":" OBJECT_START, key);
}

void hl_block_end_object(FILE *out)
{
	fputc('}', out);
}
