#include "store/descendants.h"

#include "common/bulky.h"
#include "common/sys.h"
#include "store/chunks.h"
#include "store/place.h"

#include <dirent.h>

void hl_descendants_note(void)
{
	static HL_BULKY _Alignas(struct dirent64) char entries[8192];
	uint32_t count = 0, tag;

	if (!hl_place.is_root || hl_place.kind != HL_PLACE_NAMED || hl_place.self.job.rank >= 0)
		return;
	struct hl_text folder = HL_TEXT(entries);
	hl_run_procs_folder(&hl_place.run, &folder);
	int fd = hl_sys_open(entries, O_RDONLY | O_DIRECTORY);
	if (fd < 0)
		return;
	for (long length; (length = HL_SYS(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
		for (long offset = 0; offset < length;) {
			const struct dirent64 *entry = (const void *)(entries + offset);
			count += hl_ends_with(entry->d_name, HL_PROFILE_SUFFIX) &&
			         hl_name_tag(entry->d_name, &tag) && tag == (uint32_t)hl_place.run.id;
			offset += entry->d_reclen;
		}
	}
	hl_sys_close(fd);
	hl_header->descendants = count;
}
