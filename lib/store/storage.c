#include "store/storage.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/proc/maps.h"
#include "base/program.h"
#include "base/sandbox/held_files.h"
#include "base/settings.h"
#include "common/run/files.h"
#include "store/destination.h"
#include "store/file_system.h"
#include "store/low_disk.h"
#include "store/pool_file.h"
#include "store/trace_file.h"

#include <string.h>
#include <sys/mman.h>

/* A build has thousands of tiny processes, so a profile starts small. Each extent adds an eighth at least. */
enum { MIN_EXTENT = 32 << 10 };
/* fork copies each mapping, and the child must replace each. So one mapping is made ahead for many
 * extents. */
enum { LEAST_AHEAD = 256 << 10, MOST_AHEAD = 8 << 20 };
enum { RETRY_NS = 20000000 };

struct hl_storage_state hl_storage;
struct hl_lock hl_storage_lock;

static struct growth {
	struct hl_storage_extent ahead; /* mapped past the last extent; only the ready part is accessible */
	size_t ready; /* how much of `ahead` is reserved in the file, and can be used with no system call */
	int last_error;
	uint64_t retry_ns; /* until then, last_error is returned without another attempt */
} growth;

static size_t next_extent_size(size_t at_least)
{
	size_t size = HL_MAX(hl_storage.size / 8, MIN_EXTENT);

	return HL_ROUND_UP(HL_MAX(size, at_least), hl_program.page_size);
}

static void add_extent(char *bytes, size_t size, struct hl_storage_extent *added)
{
	*added = hl_storage.extents[hl_storage.extent_count] = (struct hl_storage_extent){ bytes, size };
	HL_PUBLISH(hl_storage.extent_count, hl_storage.extent_count + 1);
	hl_storage.size += size;
}

static int map_ahead(int fd, size_t size)
{
	long address = hl_memory_mmap(size, PROT_NONE, MAP_SHARED, fd, hl_storage.size);

	if (address < 0)
		return (int)address;
	if (growth.ahead.size)
		HL_SYS(SYS_munmap, growth.ahead.bytes, growth.ahead.size);
	growth.ahead = (struct hl_storage_extent){ (char *)address, size };
	return 0;
}

/* How much to map ahead. Where qemu-user emulates larger pages than its host has, what is mapped past the end
 * of a file never reaches the file. No host has pages under 4 KiB, so that size is safe. */
static size_t spare_size(void)
{
	if (hl_program.page_size > 4096)
		return 0;
	return HL_MIN(HL_MAX(2 * hl_storage.size, LEAST_AHEAD), MOST_AHEAD);
}

/* A member's parts of a pool are not contiguous, so each must be used up before the next. */
static int make_ready_in_pool(size_t size)
{
	int result = growth.ready ? -EPERM : hl_pool_file_add(size, &growth.ahead.bytes);

	if (result == 0)
		growth.ready = growth.ahead.size = size;
	return result;
}

static int make_ready(int fd, size_t size)
{
	if (hl_storage.is_pooled)
		return make_ready_in_pool(size);
	int result = hl_sys_reserve(fd, hl_storage.size, size);
	if (result == 0 && size > growth.ahead.size) {
		result = map_ahead(fd, size + spare_size()) < 0 ? map_ahead(fd, size) : 0;
		growth.ready = result == 0 ? 0 : growth.ready;
	}
	if (result == 0)
		result = (int)HL_SYS(SYS_mprotect, growth.ahead.bytes, size, PROT_READ | PROT_WRITE);
	if (result < 0) /* gives back a part that was reserved */
		HL_SYS(SYS_ftruncate, fd, hl_storage.size + growth.ready);
	else
		growth.ready = size;
	return result;
}

static void take_ready(size_t size, struct hl_storage_extent *added)
{
	add_extent(growth.ahead.bytes, size, added);
	growth.ahead = (struct hl_storage_extent){ growth.ahead.bytes + size, growth.ahead.size - size };
	growth.ready -= size;
}

static int add_mapping(int fd, size_t size, struct hl_storage_extent *added)
{
	int result = make_ready(fd, size);

	if (result == 0)
		take_ready(size, added);
	return result;
}

static int add_memory(size_t size, struct hl_storage_extent *added)
{
	char *bytes = hl_memory_map(size);

	if (!bytes)
		return -ENOMEM;
	add_extent(bytes, size, added);
	return 0;
}

static int create_own(struct hl_storage_extent *first)
{
	if (hl_pool_file_is_required() || hl_destination_is_unreachable())
		return -EXDEV;
	if (HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_UNMAPPED)
		return hl_low_disk_bars_files(NULL) ? HL_LOW_DISK : add_memory(next_extent_size(0), first);

	int fd = hl_file_create(hl_destination.profile, O_RDWR);
	if (fd < 0)
		return fd == -ENOSPC && hl_low_disk_bars_files(NULL) ? HL_LOW_DISK : fd;
	struct hl_disk disk = hl_disk_of(fd);
	int result = disk.may_map ? 0 : -EOPNOTSUPP;
	if (hl_low_disk_bars_files(&disk))
		result = HL_LOW_DISK;
	if (result == 0)
		result = add_mapping(fd, next_extent_size(0), first);
	hl_storage.is_mapped = result == 0;
	hl_storage.is_on_disk = result == 0 && !disk.is_tmpfs;
	if (hl_storage.is_mapped)
		hl_storage.file = hl_file_id_of(fd);
	else
		hl_sys_unlink(hl_destination.profile);
	hl_sys_close(fd);
	/* EPERM is a seccomp filter's answer. */
	bool cannot_map = result == -EOPNOTSUPP || result == -ENODEV || result == -EPERM;
	return cannot_map ? add_memory(next_extent_size(0), first) : result;
}

int hl_storage_create(struct hl_storage_extent *first)
{
	hl_storage_lock = (struct hl_lock){ 0 };
	hl_storage = (struct hl_storage_state){ 0 };
	growth = (struct growth){ 0 };
	int result = create_own(first);
	if (result == 0)
		hl_pool_file_leave();
	if (result == 0 || result == -EEXIST || result == HL_LOW_DISK || !hl_pool_file_join())
		return result;
	if (hl_pool_file_bars_member())
		return HL_LOW_DISK;
	growth = (struct growth){ 0 };
	hl_storage.is_mapped = hl_storage.is_pooled = true;
	if (add_mapping(-1, next_extent_size(0), first) == 0)
		return 0;
	hl_storage.is_mapped = hl_storage.is_pooled = false;
	return result;
}

bool hl_storage_is_unreachable(void)
{
	return hl_storage.is_pooled || hl_destination_is_unreachable();
}

int hl_storage_open(void)
{
	int fd = hl_held_descriptor(HL_HELD_PROFILE);

	if (fd >= 0)
		return fd;
	fd = hl_storage_is_unreachable() ? -EXDEV : hl_file_reopen(hl_destination.profile, hl_storage.file);
	if (fd != -ENOENT && fd != -ESTALE)
		return fd;
	hl_destination_follow();
	return hl_file_reopen(hl_destination.profile, hl_storage.file);
}

void hl_storage_close(int fd)
{
	if (fd >= 0 && hl_held_find((unsigned)fd, (unsigned)fd) < 0)
		hl_sys_close(fd);
}

/* A file that was renamed goes on growing under its new name. After a removal, the storage goes on in memory,
 * and is saved under the old name. */
static int open_anywhere(void)
{
	static HL_LARGE_BSS char path[PATH_MAX];
	int fd = hl_storage_open();

	if (!hl_storage.is_mapped || (fd != -ENOENT && fd != -ESTALE))
		return fd;
	enum hl_mapped_file found = hl_mapped_file_path(hl_storage.extents[0].bytes, path);
	if (found == HL_MAPPED_FILE_REMOVED)
		HL_PUBLISH(hl_storage.is_mapped, false);
	return found == HL_MAPPED_FILE_NAMED
	               ? hl_held_keep(HL_HELD_PROFILE, hl_file_reopen(path, hl_storage.file))
	               : fd;
}

static int grow_file(size_t size, struct hl_storage_extent *added)
{
	if (hl_storage.is_pooled)
		return add_mapping(-1, size, added);
	int fd = open_anywhere();
	if (!hl_storage.is_mapped)
		return add_memory(size, added);
	if (fd < 0)
		return fd;
	int result = add_mapping(fd, size, added);
	hl_storage_close(fd);
	return result;
}

/* How much can be added with no system call on the file. */
static size_t certain_room(void)
{
	size_t mapped_size = hl_held_mapped_size(HL_HELD_PROFILE);

	return hl_storage.is_mapped ? growth.ready : mapped_size - HL_MIN(mapped_size, hl_storage.size);
}

int hl_storage_grow(size_t at_least, struct hl_storage_extent *added)
{
	size_t size = next_extent_size(at_least), room = certain_room();

	if (hl_storage.extent_count == HL_MAX_EXTENTS)
		return -EFBIG;
	if (room && room >= at_least)
		size = HL_MIN(size, room);
	if (!hl_storage.is_mapped)
		return hl_held_mapped_size(HL_HELD_PROFILE) && size > room ? -EPERM : add_memory(size, added);
	if (size <= room) {
		take_ready(size, added);
		return 0;
	}
	if (growth.retry_ns && hl_clock_ns() < growth.retry_ns)
		return growth.last_error;
	int result = grow_file(size, added);
	growth.retry_ns = result < 0 && !hl_storage_error_is_transient(result) ? hl_clock_ns() + RETRY_NS : 0;
	growth.last_error = result;
	hl_storage.limit = hl_storage.size > hl_storage.limit ? 0 : hl_storage.limit;
	return result;
}

void hl_storage_hold(void)
{
	int fd = hl_storage.file.inode ? open_anywhere() : -ENOENT;

	if (fd != hl_held_descriptor(HL_HELD_PROFILE))
		hl_held_keep(HL_HELD_PROFILE, fd);
}

void hl_storage_reserve(size_t room, uint64_t limit)
{
	int fd = hl_held_descriptor(HL_HELD_PROFILE), result = -ENOSPC;

	if (hl_storage.is_lost || limit >= hl_storage.size + room || certain_room() ||
	    hl_held_mapped_size(HL_HELD_PROFILE))
		return;
	for (; (fd >= 0 || hl_storage.is_pooled) && result < 0 && room >= hl_program.page_size; room /= 2)
		result = hl_storage.is_mapped ? make_ready(fd, room)
		                              : hl_held_map(HL_HELD_PROFILE, hl_storage.size + room);
	hl_storage.limit = HL_MAX(hl_storage.size + certain_room(), limit);
}

const struct hl_storage_extent *hl_storage_extent(unsigned index)
{
	return index < HL_ACQUIRE(hl_storage.extent_count) ? &hl_storage.extents[index] : NULL;
}

bool hl_storage_blank(struct hl_storage_extent extent)
{
	const int access = PROT_READ | PROT_WRITE, flags = MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;

	/* RLIMIT_DATA can refuse private memory, and does not count shared memory. */
	return HL_SYS(SYS_mmap, extent.bytes, extent.size, access, MAP_PRIVATE | flags, -1, 0) >= 0 ||
	       HL_SYS(SYS_mmap, extent.bytes, extent.size, access, MAP_SHARED | flags, -1, 0) >= 0;
}

void hl_storage_abandon(void)
{
	struct hl_storage_extent span = { 0 };

	hl_trace_file_abandon();
	for (unsigned i = 0; i <= hl_storage.extent_count; i++) {
		struct hl_storage_extent next =
			i < hl_storage.extent_count ? hl_storage.extents[i] : growth.ahead;
		if (span.size && span.bytes + span.size != next.bytes) {
			hl_storage_blank(span);
			span.size = 0;
		}
		span = span.size ? (struct hl_storage_extent){ span.bytes, span.size + next.size } : next;
	}
	if (span.size)
		hl_storage_blank(span);
	hl_storage.extent_count = 0;
	growth.ahead.size = 0;
}

void hl_storage_detach(void)
{
	hl_trace_file_abandon();
	for (unsigned i = 0; i < hl_storage.extent_count; i++) {
		struct hl_storage_extent extent = hl_storage.extents[i];
		char *copy = hl_memory_map(extent.size);

		if (copy)
			HL_SYS(SYS_mremap, memcpy(copy, extent.bytes, extent.size), extent.size, extent.size,
			       MREMAP_MAYMOVE | MREMAP_FIXED, extent.bytes);
	}
	hl_storage.is_mapped = false;
}
