#include "store/file_system.h"

#include "base/settings.h"
#include "common/sys/sys.h"

#include <linux/magic.h>
#include <sys/statfs.h>

/* These write pages back locally, so a store to a mapping does not wait for a server.
 *
 * On Btrfs the file is left copy-on-write. A full disk then raises SIGBUS once, which damage.h repairs. With
 * FS_NOCOW_FL it raises none, and instead each store to a clean page waits for a flush of the whole disk. */
static bool is_local(uint32_t type)
{
	const uint32_t ext4 = 0xef53, xfs = 0x58465342, overlay = 0x794c7630, btrfs = 0x9123683e;

	return type == ext4 || type == xfs || type == TMPFS_MAGIC || type == overlay || type == btrfs;
}

/* `call` is statfs with a path, or fstatfs with a descriptor. */
static struct hl_disk ask(long call, long file)
{
	struct statfs system = { 0 };

	HL_SYS(call, file, &system);
	uint64_t unit = (uint64_t)(system.f_frsize ? system.f_frsize : system.f_bsize);
	return (struct hl_disk){ .bytes = system.f_blocks * unit,
		                 .free_bytes = system.f_bavail * unit,
		                 .inodes = system.f_files,
		                 .free_inodes = system.f_ffree,
		                 .may_map = is_local((uint32_t)system.f_type) ||
		                            HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_MAPPED,
		                 .is_tmpfs = system.f_type == TMPFS_MAGIC };
}

struct hl_disk hl_disk_of(int fd)
{
	return ask(SYS_fstatfs, fd);
}

struct hl_disk hl_disk_at(const char *path)
{
	return ask(SYS_statfs, (long)path);
}
