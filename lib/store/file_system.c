#include "store/file_system.h"

#include "base/settings.h"
#include "common/sys/sys.h"

#include <sys/statfs.h>

/* These write pages back locally, so a store to a mapping does not wait for a server.
 *
 * On Btrfs the file is left copy-on-write. A full disk then raises SIGBUS once, which damage.h repairs. With
 * FS_NOCOW_FL it raises none, and instead each store to a clean page waits for a flush of the whole disk. */
static bool is_local(uint32_t type)
{
	const uint32_t ext4 = 0xef53, xfs = 0x58465342, tmpfs = 0x01021994, overlay = 0x794c7630,
		       btrfs = 0x9123683e;

	return type == ext4 || type == xfs || type == tmpfs || type == overlay || type == btrfs;
}

static struct hl_disk_usage room_in(const struct statfs *system)
{
	uint64_t unit = (uint64_t)(system->f_frsize ? system->f_frsize : system->f_bsize);

	return (struct hl_disk_usage){ system->f_blocks * unit, system->f_bavail * unit, system->f_files,
		                       system->f_ffree };
}

bool hl_file_system_may_map(int fd, struct hl_disk_usage *room)
{
	struct statfs system = { 0 };

	HL_SYS(SYS_fstatfs, fd, &system);
	if (room)
		*room = room_in(&system);
	return is_local((uint32_t)system.f_type) || HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_MAPPED;
}

struct hl_disk_usage hl_file_system_usage_of(int fd)
{
	struct hl_disk_usage room;

	hl_file_system_may_map(fd, &room);
	return room;
}

struct hl_disk_usage hl_file_system_usage_at(const char *path)
{
	struct statfs system = { 0 };

	HL_SYS(SYS_statfs, path, &system);
	return room_in(&system);
}
