#include "store/pool_file.h"

#include "base/program.h"
#include "base/sandbox/held_files.h"
#include "common/format/pool.h"
#include "common/run/files.h"
#include "store/destination.h"
#include "store/file_system.h"
#include "store/low_disk.h"

#include <string.h>
#include <sys/mman.h>

static HL_LARGE_BSS char path[PATH_MAX];
/* All members share this memory. It is not in the file, which may be truncated. */
static struct pool_counters {
	uint64_t end; /* where the next part goes */
	uint64_t members;
	bool has_warned;
} * counters;
static struct hl_disk first_disk; /* when the pool was made */
static bool was_barred;           /* this process was refused because the disk is low */
static bool is_unused;            /* this process made the pool, and has not forked since */
static bool is_required;
static uint64_t last_part; /* of this member; UINT64_MAX for none */

void hl_pool_file_create(void)
{
	if (hl_held_descriptor(HL_HELD_POOL) >= 0)
		return;
	int fd = hl_file_create(hl_path_beside(path, hl_destination.record, HL_POOL_SUFFIX), O_RDWR);
	if (fd < 0)
		return;
	long shared = -EOPNOTSUPP;
	first_disk = hl_disk_of(fd);
	if (first_disk.may_map)
		shared = HL_SYS(SYS_mmap, NULL, sizeof *counters, PROT_READ | PROT_WRITE,
		                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared < 0)
		hl_sys_close(fd);
	else
		counters = (struct pool_counters *)shared;
	is_unused = shared >= 0 && hl_held_keep(HL_HELD_POOL, fd) >= 0;
	if (!is_unused)
		hl_sys_unlink(path);
}

bool hl_pool_file_join(void)
{
	last_part = UINT64_MAX;
	return hl_held_descriptor(HL_HELD_POOL) >= 0;
}

bool hl_pool_file_bars_member(void)
{
	const uint64_t yes = 1, size = HL_LOAD(counters->end);
	int fd = hl_held_descriptor(HL_HELD_POOL);
	struct hl_disk disk = hl_disk_of(fd);

	if (!disk.bytes) { /* a seccomp filter forbids fstatfs */
		disk = first_disk;
		disk.free_bytes -= HL_MIN(size, disk.free_bytes);
	}
	disk.inodes = 0; /* a member takes no inode, but counts as two files: a record and a profile */
	was_barred = hl_low_disk_is_reached(&disk, 2 * HL_LOAD(counters->members), size);
	if (was_barred)
		hl_sys_write_at(fd, offsetof(struct hl_pool_part, was_disk_low), &yes, sizeof yes);
	return was_barred;
}

bool hl_pool_file_should_warn(void)
{
	return !was_barred || !__atomic_exchange_n(&counters->has_warned, true, __ATOMIC_RELAXED);
}

void hl_pool_file_require(void)
{
	is_required = true;
}

bool hl_pool_file_is_required(void)
{
	return is_required && hl_held_descriptor(HL_HELD_POOL) >= 0;
}

void hl_pool_file_leave(void)
{
	hl_held_release(HL_HELD_POOL);
}

static int write_headers(int fd, uint64_t offset, size_t size)
{
	struct hl_pool_part part = { .header_size = (uint32_t)hl_program.page_size,
		                     .is_first = last_part == UINT64_MAX,
		                     .size = size };

	memcpy(part.magic, HL_POOL_MAGIC, HL_POOL_MAGIC_SIZE);
	int result = hl_sys_write_at(fd, offset, &part, sizeof part);
	if (result < 0 || part.is_first)
		return result;
	return hl_sys_write_at(fd, last_part + offsetof(struct hl_pool_part, next), &offset, sizeof offset);
}

int hl_pool_file_add(size_t size, char **bytes)
{
	int fd = hl_held_descriptor(HL_HELD_POOL);

	if (fd < 0)
		return -EXDEV;
	uint64_t page = hl_program.page_size;
	uint64_t offset = __atomic_fetch_add(&counters->end, page + size, __ATOMIC_RELAXED);
	uint64_t own_end = offset + page + size;
	long address = hl_sys_reserve(fd, offset, page + size);
	if (address == 0)
		address = HL_SYS(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset + page);
	if (address < 0) {
		__atomic_compare_exchange_n(&counters->end, &own_end, offset, false, __ATOMIC_RELAXED,
		                            __ATOMIC_RELAXED);
		return (int)address;
	}
	int result = write_headers(fd, offset, size);
	if (result < 0) {
		HL_SYS(SYS_munmap, address, size);
		return result;
	}
	if (last_part == UINT64_MAX)
		HL_ATOMIC_ADD(counters->members, 1);
	last_part = offset;
	*bytes = (char *)address;
	return 0;
}

void hl_pool_file_remove_unused(void)
{
	if (HL_LOAD(is_unused) && !counters->end &&
	    hl_file_id_equal(hl_file_id_at(path), hl_file_id_of(hl_held_descriptor(HL_HELD_POOL))) &&
	    hl_sys_unlink(path) == 0)
		hl_held_release(HL_HELD_POOL);
}

bool hl_pool_file_before_fork(void)
{
	if (HL_LOAD(is_unused))
		HL_STORE(is_unused, false);
	return hl_held_descriptor(HL_HELD_POOL) >= 0;
}
