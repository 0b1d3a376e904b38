#include "store/file_system.h"

#include "base/settings.h"
#include "common/sys.h"

#include <sys/statfs.h>

/* These write pages back locally, so a store to a mapping does not wait for a server.
 *
 * On Btrfs the file is left copy-on-write. A full disk then raises SIGBUS once, which damage.h repairs. With
 * FS_NOCOW_FL it raises none, and instead each store to a clean page waits for a flush of the whole disk. */
static bool is_local(int fd)
{
	const uint32_t ext4 = 0xef53, xfs = 0x58465342, tmpfs = 0x01021994, overlay = 0x794c7630,
		       btrfs = 0x9123683e;
	struct statfs system = { 0 };

	HL_SYS(SYS_fstatfs, fd, &system);
	uint32_t type = (uint32_t)system.f_type;
	return type == ext4 || type == xfs || type == tmpfs || type == overlay || type == btrfs;
}

bool hl_file_system_may_map(int fd)
{
	return is_local(fd) || HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_MAPPED;
}
