#include "common/sys/folder.h"

#include "common/sys/large_bss.h"
#include "common/sys/sys.h"

#include <dirent.h>
#include <limits.h>

int hl_folder_list(const char *path, hl_entry_visit *visit, void *context)
{
	return hl_folder_list_some(path, UINT_MAX, visit, context);
}

int hl_folder_list_some(const char *path, unsigned most, hl_entry_visit *visit, void *context)
{
	static HL_LARGE_BSS _Alignas(struct dirent64) char buffers[2][8192];
	static unsigned depth;
	int fd = hl_sys_open(path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd;
	hl_folder_read(fd, buffers[depth++ % 2], sizeof *buffers, most, visit, context);
	depth--;
	hl_sys_close(fd);
	return 0;
}

void hl_folder_read(int folder, void *buffer, size_t size, unsigned most, hl_entry_visit *visit,
                    void *context)
{
	for (long length; most && (length = HL_SYS(SYS_getdents64, folder, buffer, size)) > 0;) {
		for (long offset = 0; most && offset < length; most--) {
			const struct dirent64 *entry = (const void *)((const char *)buffer + offset);
			visit(folder, entry->d_name, context);
			offset += entry->d_reclen;
		}
	}
}
