#include "hooks/shared_memory.h"

#include "base/program.h"
#include "common/sys/sys.h"
#include "store/chunks.h"

#include <linux/magic.h>
#include <sys/shm.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#ifndef F_GET_SEALS
#define F_GET_SEALS 1034
#endif

enum hl_mapping_kind hl_shared_file_kind(int fd)
{
	enum { MEMORY_DEVICES = 1, DEV_ZERO = 5 };
	struct statfs system = { 0 };
	struct stat status;

	if (hl_sys_fstat(fd, &status) == 0) {
		if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(MEMORY_DEVICES, DEV_ZERO))
			return HL_MAPPING_SHARED;
		/* Other devices lie in a tmpfs too, but their pages do not. A disk has a major number. */
		if (!S_ISREG(status.st_mode) || major(status.st_dev))
			return HL_MAPPING_FILE;
	}
	/* Only the files of tmpfs and hugetlbfs have seals. This spares NFS and FUSE a request. */
	if (HL_SYS(SYS_fcntl, fd, F_GET_SEALS) == -EINVAL)
		return HL_MAPPING_FILE;
	HL_SYS(SYS_fstatfs, fd, &system);
	if ((uint32_t)system.f_type == HUGETLBFS_MAGIC)
		return HL_MAPPING_HUGE;
	return system.f_type == TMPFS_MAGIC ? HL_MAPPING_SHARED : HL_MAPPING_FILE;
}

/* A resize to the same size does nothing, but from Linux 5.16 on it is refused within a huge page. */
enum hl_mapping_kind hl_segment_kind(uintptr_t address)
{
	enum { USUAL_HUGE_PAGE = 2 << 20 };
	size_t page = hl_program.page_size;
	bool is_huge = address % USUAL_HUGE_PAGE == 0 &&
	               HL_SYS(SYS_mremap, address + page, page, page, 0) == -EINVAL;

	return is_huge ? HL_MAPPING_HUGE : HL_MAPPING_SHARED;
}

uint32_t hl_segment_mark(uintptr_t address)
{
	return (uint32_t)(address / hl_program.page_size % UINT32_MAX) + 1;
}

size_t hl_segment_size(int id)
{
	struct shmid_ds status = { 0 };

	if (HL_SYS(SYS_shmctl, id, IPC_STAT, &status) < 0)
		hl_note_flag(HL_FLAG_MAPPINGS_LOST);
	return status.shm_segsz;
}

/* Only hl_regions_try_lock applies the queued changes, among which may be the segment's. */
static bool lock_regions(void)
{
	while (!hl_regions_try_lock()) {
		if (hl_locks_are_in_use() || !hl_lock(&hl_regions.lock))
			return false;
		hl_unlock(&hl_regions.lock);
	}
	return true;
}

/* The program may have unmapped or replaced parts of the segment. As the kernel does, this takes the first
 * part that belongs to the address, and all others of the same shmat. */
struct hl_range hl_segment_at(const void *address)
{
	const struct hl_ranges *mappings = &hl_regions.spaces[HL_SPACE_MAPPINGS];
	uint32_t mark = hl_segment_mark((uintptr_t)address);
	struct hl_range segment = { 0 };

	if (!lock_regions()) {
		hl_note_flag(HL_FLAG_MAPPINGS_LOST);
		return segment;
	}
	for (const struct hl_range *part = hl_ranges_after(mappings, (uintptr_t)address); part;
	     part = hl_ranges_after(mappings, part->end)) {
		if (!segment.end && part->segment == mark)
			segment = *part;
		else if (segment.end && part->stamp == segment.stamp)
			segment.end = part->end;
	}
	hl_regions_unlock();
	return segment;
}
