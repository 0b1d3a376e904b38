#include "report/formats/pack/name_book.h"

#include <string.h>

/* With each use of a string spelled out, the names may be this many times as large as the encoded book. Real
 * books stay far below the limit. */
enum { EXPANSION_LIMIT = 1024 };
enum { FLAG_ADVISED = 1 };

struct book_encoder {
	struct hl_set strings; /* of pointers; an id is the string's number */
	struct hl_bytes block;
};

static void add_string(struct book_encoder *encoder, const char *string)
{
	hl_bytes_add_number(&encoder->block, string ? hl_set_add(&encoder->strings, &string) : 0);
}

static void encode_build(struct book_encoder *encoder, const struct hl_build_names *build)
{
	uint64_t previous = 0;

	add_string(encoder, build->identity);
	add_string(encoder, build->advice);
	add_string(encoder, build->suppressions);
	hl_bytes_add_number(&encoder->block, build->names.count);
	for (size_t id = 1; id <= build->names.count; id++) {
		const struct hl_name *name = hl_set_at(&build->names, id);
		const struct hl_source_line *line = hl_name_lines(build, name);
		hl_bytes_add_number(&encoder->block, name->address - previous);
		hl_bytes_add_number(&encoder->block, name->advised ? FLAG_ADVISED : 0);
		hl_bytes_add_number(&encoder->block, name->length);
		for (size_t i = 0; i < name->length; i++, line++) {
			add_string(encoder, line->function);
			add_string(encoder, line->file);
			hl_bytes_add_number(&encoder->block, line->line);
		}
		previous = name->address;
	}
}

void hl_name_book_encode(const struct hl_name_book *book, struct hl_bytes *bytes)
{
	struct book_encoder encoder = { .strings = HL_SET(const char *, const char *) };
	struct hl_bytes body = { 0 };

	hl_bytes_add_number(&body, book->builds.count);
	for (size_t id = 1; id <= book->builds.count; id++) {
		encode_build(&encoder, hl_set_at(&book->builds, id));
		hl_bytes_add_block(&body, &encoder.block);
	}
	hl_bytes_add_number(&body, book->copies.count);
	for (size_t id = 1; id <= book->copies.count; id++) {
		const struct hl_copy_notes *copy = hl_set_at(&book->copies, id);
		add_string(&encoder, copy->key.path);
		add_string(&encoder, copy->key.identity);
		add_string(&encoder, copy->fault);
		add_string(&encoder, copy->advice);
		hl_bytes_add_block(&body, &encoder.block);
	}
	hl_bytes_add_number(bytes, encoder.strings.count);
	for (size_t id = 1; id <= encoder.strings.count; id++)
		hl_bytes_add_string(bytes, *(const char **)hl_set_at(&encoder.strings, id));
	hl_bytes_add(bytes, body.items, body.count);
	hl_set_clear(&encoder.strings);
	free(encoder.block.items);
	free(body.items);
}

void hl_name_book_encode_build(const struct hl_build_names *build, struct hl_bytes *bytes)
{
	struct hl_name_book borrowing;

	hl_name_book_init(&borrowing);
	*hl_name_book_build(&borrowing, build->identity) = *build;
	hl_name_book_encode(&borrowing, bytes);
	hl_set_clear(&borrowing.builds);
}

struct numbered_string {
	const char *text;
	size_t length;
};

struct book_decoder {
	struct hl_name_book *book;
	HL_ARRAY(struct numbered_string) strings; /* by number; string 0 is NULL */
	uint64_t spelled_size;
};

static const char *take_string(struct book_decoder *decoder, struct hl_scanner *scanner)
{
	struct numbered_string string =
		decoder->strings.items[hl_scanner_number(scanner, decoder->strings.count - 1)];

	decoder->spelled_size += string.length;
	return string.text;
}

static void decode_name(struct book_decoder *decoder, struct hl_scanner *block, struct hl_build_names *build,
                        uint64_t address)
{
	struct hl_name *name = hl_set_entry(&build->names, &address);

	block->failed |= name->length != 0;
	name->start = build->lines.count;
	name->advised = hl_scanner_number(block, UINT64_MAX) & FLAG_ADVISED;
	name->length = (uint32_t)hl_scanner_count(block, HL_INLINE_LIMIT);
	block->failed |= !name->length;
	for (size_t i = 0; i < name->length; i++) {
		struct hl_source_line line;
		line.function = take_string(decoder, block);
		line.file = take_string(decoder, block);
		line.line = (uint32_t)hl_scanner_number(block, UINT32_MAX);
		HL_PUSH(build->lines, line);
	}
}

static bool decode_build(struct book_decoder *decoder, struct hl_scanner block)
{
	const char *identity = take_string(decoder, &block);
	uint64_t address = 0;

	if (!identity || hl_set_find(&decoder->book->builds, &identity))
		return false;
	struct hl_build_names *build = hl_name_book_build(decoder->book, identity);
	build->advice = take_string(decoder, &block);
	build->suppressions = take_string(decoder, &block);
	for (size_t left = hl_scanner_count(&block, SIZE_MAX); left && !block.failed; left--) {
		address += hl_scanner_number(&block, UINT64_MAX);
		decode_name(decoder, &block, build, address);
	}
	return !block.failed;
}

static bool decode_copy(struct book_decoder *decoder, struct hl_scanner block)
{
	struct hl_copy_key key;

	key.path = take_string(decoder, &block);
	key.identity = take_string(decoder, &block);
	struct hl_copy_notes *copy = hl_set_entry(&decoder->book->copies, &key);
	copy->fault = take_string(decoder, &block);
	copy->advice = take_string(decoder, &block);
	return !block.failed;
}

bool hl_name_book_decode(const struct hl_bytes *bytes, struct hl_strings *strings, struct hl_name_book *book)
{
	struct hl_scanner scanner = hl_scanner_of(bytes);
	struct book_decoder decoder = { .book = book };

	HL_PUSH(decoder.strings, { 0 });
	for (size_t left = hl_scanner_count(&scanner, SIZE_MAX); left && !scanner.failed; left--) {
		const char *text = hl_intern(strings, hl_scanner_string(&scanner));
		scanner.failed |= !text;
		HL_PUSH(decoder.strings, { text, text ? strlen(text) : 0 });
	}
	for (size_t left = hl_scanner_count(&scanner, SIZE_MAX); left && !scanner.failed; left--)
		scanner.failed = !decode_build(&decoder, hl_scanner_block(&scanner));
	for (size_t left = hl_scanner_count(&scanner, SIZE_MAX); left && !scanner.failed; left--)
		scanner.failed = !decode_copy(&decoder, hl_scanner_block(&scanner));
	free(decoder.strings.items);
	if (!scanner.failed && decoder.spelled_size / EXPANSION_LIMIT <= bytes->count)
		return true;
	hl_name_book_free(book);
	return false;
}
