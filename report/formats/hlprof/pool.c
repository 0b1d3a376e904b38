#include "report/formats/hlprof/pool.h"

#include "common/format/pool.h"
#include "common/sys/strbuf.h"

#include <fcntl.h>
#include <string.h>

enum { MAX_PARTS = 4096 }; /* far more than the library makes */

char *hl_pool_next_member(int fd, const char *pool, uint64_t *offset)
{
	struct hl_pool_part part;

	if (!hl_pool_find_member(fd, offset, &part))
		return NULL;
	char *path = hl_format("%s#%lu", pool, *offset / HL_POOL_ALIGN);
	*offset = hl_pool_part_end(*offset, &part);
	return path;
}

int hl_pool_open(const char *path, struct hl_pool_member *member)
{
	char *pool = hl_copy(path), *mark = strrchr(pool, '#');
	const char *digits = mark ? mark + 1 : "";
	uint64_t number = 0;

	*member = (struct hl_pool_member){ 0 };
	if (mark && hl_scan_number(&digits, 10, &number) && !*digits) {
		*mark = '\0';
		member->is_member = hl_ends_with(pool, HL_POOL_SUFFIX);
		member->last_header = number * HL_POOL_ALIGN;
	}
	int fd = open(member->is_member ? pool : path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	free(pool);
	return fd;
}

static uint64_t size_of(const struct hl_pool_member *member)
{
	size_t count = member->parts.count;

	return count ? member->parts.items[count - 1].start + member->parts.items[count - 1].size : 0;
}

uint64_t hl_pool_refresh(int fd, struct hl_pool_member *member)
{
	struct hl_pool_part part;
	uint64_t offset = member->last_header;
	bool is_listed = member->parts.count;

	while (member->parts.count < MAX_PARTS && hl_pool_read_part(fd, offset, &part)) {
		if (!is_listed) {
			struct hl_member_part added = { size_of(member), part.size,
				                        offset + part.header_size };
			HL_PUSH(member->parts, added);
			member->last_header = offset;
		}
		if (part.next < hl_pool_part_end(offset, &part))
			break;
		offset = part.next;
		is_listed = false;
	}
	return size_of(member);
}

uint64_t hl_pool_locate(const struct hl_pool_member *member, uint64_t *offset)
{
	for (size_t i = 0; i < member->parts.count; i++) {
		const struct hl_member_part *part = &member->parts.items[i];
		uint64_t skipped = *offset - part->start;
		if (skipped < part->size) {
			*offset = part->offset + skipped;
			return part->size - skipped;
		}
	}
	return 0;
}
