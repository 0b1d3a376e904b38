/* The input is tried as a cache file, and as what such a file holds. */
#include "report/formats/pack/name_book.h"
#include "report/formats/pack/part.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static void merge_all(const struct hl_bytes *content)
{
	struct hl_strings strings = { 0 };
	struct hl_name_book book, merged;
	struct hl_bytes encoded = { 0 };

	hl_name_book_init(&book);
	hl_name_book_init(&merged);
	hl_name_book_decode(content, &strings, &book);
	for (size_t id = 1; id <= book.builds.count; id++)
		hl_names_merge(hl_name_book_build(&merged, "one"), hl_set_at(&book.builds, id), id % 3);
	hl_name_book_encode(&merged, &encoded);
	free(encoded.items);
	hl_name_book_free(&merged);
	hl_name_book_free(&book);
	hl_strings_free(&strings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = open(fuzz_save(data, size), O_RDONLY | O_CLOEXEC);
	struct hl_bytes content = { 0 };

	if (!hl_part_read(fd, (struct hl_extent){ 0, size }, &content))
		merge_all(&content);
	merge_all(&(struct hl_bytes){ .items = (uint8_t *)data, .count = size });
	free(content.items);
	close(fd);
	return 0;
}
