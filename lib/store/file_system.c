#include "store/file_system.h"

#include "base/settings.h"
#include "common/sys.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

/* Whether reserved space stays reserved, so that a store to the mapping cannot raise SIGBUS, and whether
 * pages are written back locally. */
static bool is_safe_to_map(int fd)
{
	enum { EXT4 = 0xef53, XFS = 0x58465342, TMPFS = 0x01021994, OVERLAY = 0x794c7630 };
	const uint32_t btrfs = 0x9123683e;
	struct statfs system = { 0 };
	int attributes = FS_NOCOW_FL;

	HL_SYS(SYS_fstatfs, fd, &system);
	if ((uint32_t)system.f_type == btrfs)
		return HL_SYS(SYS_ioctl, fd, FS_IOC_SETFLAGS, &attributes) == 0;
	return system.f_type == EXT4 || system.f_type == XFS || system.f_type == TMPFS ||
	       system.f_type == OVERLAY;
}

bool hl_file_system_may_map(int fd)
{
	return is_safe_to_map(fd) || HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_MAPPED;
}
