#include "report/formats/pack/part.h"

#include "report/util/cursor.h"
#include "report/util/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { LEVEL = 6, FRAME_HEADER_SIZE = 18, DESCRIPTOR_OFFSET = 4, HAS_CHECKSUM = 1 << 2 };

static void add_padding(struct hl_bytes *stored, size_t size)
{
	const uint32_t header[] = { HL_SKIPPABLE_MAGIC, (uint32_t)size };

	hl_bytes_add(stored, header, sizeof header);
	/* Zeros could become a hole, which readers refuse. */
	memset(hl_bytes_extend(stored, size), 0xff, size);
}

bool hl_part_compress(const struct hl_bytes *content, struct hl_bytes *stored)
{
	if (content->count > HL_PART_SIZE_LIMIT)
		return false;
	size_t room = ZSTD_compressBound(content->count), least = content->count / HL_PART_RATIO_LIMIT + 1;
	ZSTD_CCtx *context = ZSTD_createCCtx();
	if (!context)
		hl_out_of_memory();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size_t size =
		ZSTD_compress2(context, hl_bytes_extend(stored, room), room, content->items, content->count);
	ZSTD_freeCCtx(context);
	if (ZSTD_isError(size))
		hl_out_of_memory();
	stored->count -= room - size;
	if (size < least)
		add_padding(stored, least - size);
	return true;
}

static const char *read_range(int fd, uint64_t offset, void *buffer, size_t size)
{
	struct hl_cursor cursor = { fd, offset, offset + size };

	if (hl_cursor_read(&cursor, buffer, size))
		return NULL;
	return errno ? "cannot be read from the disk" : "is cut short";
}

/* Checks the sizes in a part's header before any memory is allocated. Returns what is wrong, or NULL. */
static const char *check_sizes(int fd, struct hl_extent extent, size_t *content_size)
{
	uint8_t header[FRAME_HEADER_SIZE] = { 0 };
	size_t header_size = MIN(extent.size, sizeof header);
	const char *fault = read_range(fd, extent.offset, header, header_size);

	if (fault)
		return fault;
	unsigned long long size = ZSTD_getFrameContentSize(header, header_size);
	if (size >= ZSTD_CONTENTSIZE_ERROR || !size || !(header[DESCRIPTOR_OFFSET] & HAS_CHECKSUM))
		return "is no zstd frame with a size and a checksum";
	if (size > HL_PART_SIZE_LIMIT)
		return "holds more than 2 GiB, which is the limit";
	if (size / HL_PART_RATIO_LIMIT > extent.size)
		return "holds more than 200 times its size, which is the limit";
	if (extent.size > ZSTD_compressBound(size) || hl_range_has_hole(fd, extent.offset, extent.size))
		return "has an impossible size";
	*content_size = size;
	return NULL;
}

const char *hl_part_read(int fd, struct hl_extent extent, struct hl_bytes *content)
{
	size_t size = 0;
	const char *fault = check_sizes(fd, extent, &size);

	content->count = 0;
	if (fault)
		return fault;
	void *stored = hl_alloc(extent.size, 1);
	fault = read_range(fd, extent.offset, stored, extent.size);
	if (!fault) {
		size_t result = ZSTD_decompress(hl_bytes_extend(content, size), size, stored, extent.size);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			hl_out_of_memory();
		fault = result == size ? NULL : "fails its checksum";
	}
	free(stored);
	return fault;
}
