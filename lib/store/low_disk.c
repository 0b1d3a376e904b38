#include "store/low_disk.h"

#include "common/run/files.h"
#include "common/run/names.h"
#include "common/sys/folder.h"
#include "common/sys/sys.h"
#include "store/destination.h"

/* A process has two or three files. Below FEW_FILES a run always records, and from MANY_FILES on it counts as
 * having used much of the disk. */
enum { FEW_FILES = 16, MANY_FILES = 256 };
/* A tenth of a very large disk is still plenty. */
static const uint64_t plenty_of_bytes = 16ULL << 30, plenty_of_inodes = 1 << 20;

static HL_LARGE_BSS char path[PATH_MAX];

static bool lacks_bytes(const struct hl_disk *disk)
{
	return disk->free_bytes < HL_MIN(disk->bytes / 10, plenty_of_bytes);
}

/* Never true where the number of inodes is not fixed, since the total is then 0. */
static bool lacks_inodes(const struct hl_disk *disk)
{
	return disk->free_inodes < HL_MIN(disk->inodes / 10, plenty_of_inodes);
}

bool hl_low_disk_is_reached(const struct hl_disk *disk, uint64_t files, uint64_t bytes)
{
	bool are_many = files >= MANY_FILES;

	return files >= FEW_FILES && ((lacks_bytes(disk) && (are_many || bytes > disk->free_bytes / 4)) ||
	                              (lacks_inodes(disk) && (are_many || files > disk->free_inodes / 4)));
}

bool hl_low_disk_bars_files(const struct hl_disk *disk)
{
	enum { DOTS_AND_MARKS = 64 };
	struct hl_disk asked;
	uint64_t files = 0, bytes = 0;

	if (hl_destination.kind != HL_DESTINATION_PROCS || hl_destination_is_unreachable())
		return false;
	if (!disk) {
		asked = hl_disk_at(hl_destination_procs_folder(path).data);
		disk = &asked;
	}
	if (!lacks_bytes(disk) && !lacks_inodes(disk))
		return false;
	struct hl_listing listing = hl_listing_open(hl_destination_procs_folder(path).data);
	const char *name;
	for (int left = MANY_FILES + DOTS_AND_MARKS; left && (name = hl_listing_next(&listing)); left--) {
		struct stat status = { 0 };
		if (*name == '.')
			continue;
		HL_SYS(SYS_newfstatat, listing.fd, name, &status, AT_SYMLINK_NOFOLLOW);
		files++;
		bytes += (uint64_t)status.st_blocks * 512;
	}
	hl_listing_close(&listing);
	return hl_low_disk_is_reached(disk, files, bytes);
}

/* A marker is an empty file, which needs no block on the disk. */
static int create_marker(const char *name)
{
	int fd = hl_destination_is_unreachable()
	                 ? -EXDEV
	                 : hl_file_create(hl_destination_marker(path, name), O_WRONLY);

	return fd < 0 ? fd : hl_sys_close(fd);
}

void hl_low_disk_mark(void)
{
	create_marker(HL_MARK_LOW_DISK);
}

bool hl_low_disk_is_marked(void)
{
	return hl_sys_exists(hl_destination_marker(path, HL_MARK_LOW_DISK));
}

bool hl_low_disk_should_warn(void)
{
	return create_marker(HL_MARK_LOW_DISK_SAID) != -EEXIST;
}
