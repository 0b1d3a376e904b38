#include "common/sys/folder.h"

#include "common/sys/sys.h"

#include <dirent.h>

static unsigned open_count;

struct hl_listing hl_listing_open(const char *path)
{
	static HL_LARGE_BSS _Alignas(struct dirent64) char buffers[2][8192];
	int fd = hl_sys_open(path, O_RDONLY | O_DIRECTORY);

	return (struct hl_listing){ fd, fd < 0 ? NULL : buffers[open_count++ % 2], .size = sizeof *buffers };
}

void hl_listing_close(const struct hl_listing *listing)
{
	if (listing->fd < 0)
		return;
	open_count--;
	hl_sys_close(listing->fd);
}

const char *hl_listing_next(struct hl_listing *listing)
{
	if (listing->fd >= 0 && listing->at >= listing->count) {
		listing->count = HL_SYS(SYS_getdents64, listing->fd, listing->buffer, listing->size);
		listing->at = 0;
	}
	if (listing->count <= 0)
		return NULL;
	const struct dirent64 *entry = (const void *)((const char *)listing->buffer + listing->at);
	listing->at += entry->d_reclen;
	return entry->d_name;
}
