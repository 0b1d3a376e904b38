#include "store/storage.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/proc/mapped_file.h"
#include "base/program.h"
#include "base/sandbox/held_files.h"
#include "base/settings.h"
#include "common/sys/large_bss.h"
#include "common/sys/sys.h"
#include "store/destination.h"
#include "store/file_system.h"
#include "store/low_disk.h"
#include "store/output_folder.h"
#include "store/pool_file.h"
#include "store/trace_file.h"

#include <string.h>
#include <sys/mman.h>

/* A build has thousands of tiny processes, so a profile starts small. Each extent adds an eighth at least. */
enum { MIN_EXTENT = 32 << 10 };
/* fork copies each mapping, and the child must replace each. So one is made for many extents. */
enum { LEAST_AHEAD = 256 << 10, MOST_AHEAD = 8 << 20 };
enum { RETRY_NS = 20000000 };

struct hl_lock hl_storage_lock;

static struct storage {
	struct hl_storage_extent extents[HL_MAX_EXTENTS];
	unsigned extent_count;
	struct hl_storage_extent ahead; /* mapped past the last extent. Only its ready part has access */
	size_t ready; /* of `ahead`, how much is reserved in the file and can be used with no call */
	uint64_t size;
	uint64_t limit; /* 0 while the file can grow */
	bool is_mapped, is_lost, is_pooled;
	struct hl_file_id file; /* none until there is a file */
	int last_error;
	uint64_t retry_ns;
} storage;

static HL_LARGE_BSS struct hl_draft draft;

static size_t next_extent_size(size_t at_least)
{
	size_t size = HL_MAX(storage.size / 8, MIN_EXTENT);

	return HL_ROUND_UP(HL_MAX(size, at_least), hl_program.page_size);
}

static void add_extent(char *bytes, size_t size, struct hl_storage_extent *added)
{
	*added = storage.extents[storage.extent_count] = (struct hl_storage_extent){ bytes, size };
	HL_PUBLISH(storage.extent_count, storage.extent_count + 1);
	storage.size += size;
}

static int map_ahead(int fd, size_t size)
{
	long address = hl_memory_mmap(size, PROT_NONE, MAP_SHARED, fd, storage.size);

	if (address < 0)
		return (int)address;
	if (storage.ahead.size)
		HL_SYS(SYS_munmap, storage.ahead.bytes, storage.ahead.size);
	storage.ahead = (struct hl_storage_extent){ (char *)address, size };
	return 0;
}

/* Where qemu-user emulates larger pages than its host's, what is mapped past the end of a file never reaches
 * the file. No host has pages under 4 KiB. */
static size_t spare_size(void)
{
	if (hl_program.page_size > 4096)
		return 0;
	return HL_MIN(HL_MAX(2 * storage.size, LEAST_AHEAD), MOST_AHEAD);
}

/* Parts of a pool do not lie in a row, so each must be used up before the next. */
static int make_ready_in_pool(size_t size)
{
	int result = storage.ready ? -EPERM : hl_pool_file_add(size, &storage.ahead.bytes);

	if (result == 0)
		storage.ready = storage.ahead.size = size;
	return result;
}

static int make_ready(int fd, size_t size)
{
	if (storage.is_pooled)
		return make_ready_in_pool(size);
	int result = hl_sys_reserve(fd, storage.size, size);
	if (result == 0 && size > storage.ahead.size) {
		result = map_ahead(fd, size + spare_size()) < 0 ? map_ahead(fd, size) : 0;
		storage.ready = result == 0 ? 0 : storage.ready;
	}
	if (result == 0)
		result = (int)HL_SYS(SYS_mprotect, storage.ahead.bytes, size, PROT_READ | PROT_WRITE);
	if (result < 0) /* gives back a part that was reserved */
		HL_SYS(SYS_ftruncate, fd, storage.size + storage.ready);
	else
		storage.ready = size;
	return result;
}

static void take_ready(size_t size, struct hl_storage_extent *added)
{
	add_extent(storage.ahead.bytes, size, added);
	storage.ahead = (struct hl_storage_extent){ storage.ahead.bytes + size, storage.ahead.size - size };
	storage.ready -= size;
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
	if (hl_pool_file_is_required() || hl_output_folder_is_lost())
		return -EXDEV;
	if (HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_UNMAPPED)
		return hl_low_disk_bars_files(NULL) ? HL_LOW_DISK : add_memory(next_extent_size(0), first);

	int fd = hl_file_create(hl_destination.profile, O_RDWR);
	if (fd < 0)
		return fd == -ENOSPC && hl_low_disk_bars_files(NULL) ? HL_LOW_DISK : fd;
	struct hl_disk_usage room;
	int result = hl_file_system_may_map(fd, &room) ? 0 : -EOPNOTSUPP;
	if (hl_low_disk_bars_files(&room))
		result = HL_LOW_DISK;
	if (result == 0)
		result = add_mapping(fd, next_extent_size(0), first);
	storage.is_mapped = result == 0;
	if (storage.is_mapped)
		storage.file = hl_file_id_of(fd);
	else
		hl_sys_unlink(hl_destination.profile);
	hl_sys_close(fd);
	/* The last is a seccomp filter's answer. */
	bool cannot_map = result == -EOPNOTSUPP || result == -ENODEV || result == -EPERM;
	return cannot_map ? add_memory(next_extent_size(0), first) : result;
}

int hl_storage_create(struct hl_storage_extent *first)
{
	hl_storage_lock = (struct hl_lock){ 0 };
	storage = (struct storage){ 0 };
	int result = create_own(first);
	if (result == 0)
		hl_pool_file_leave();
	if (result == 0 || result == -EEXIST || result == HL_LOW_DISK || !hl_pool_file_join())
		return result;
	if (hl_pool_file_bars_member())
		return HL_LOW_DISK;
	storage = (struct storage){ .is_mapped = true, .is_pooled = true };
	if (add_mapping(-1, next_extent_size(0), first) == 0)
		return 0;
	storage = (struct storage){ 0 };
	return result;
}

static bool is_out_of_reach(void)
{
	return storage.is_pooled || hl_output_folder_is_lost();
}

static int open_if_ours(const char *path)
{
	int fd = hl_sys_open(path, O_RDWR | O_NONBLOCK);

	if (fd < 0 || hl_file_id_equal(hl_file_id_of(fd), storage.file))
		return fd;
	hl_sys_close(fd);
	return -ESTALE;
}

int hl_storage_open(void)
{
	int fd = hl_held_descriptor(HL_HELD_PROFILE);

	if (fd >= 0)
		return fd;
	fd = is_out_of_reach() ? -EXDEV : open_if_ours(hl_destination.profile);
	if (fd != -ENOENT && fd != -ESTALE)
		return fd;
	hl_destination_follow();
	return open_if_ours(hl_destination.profile);
}

void hl_storage_close(int fd)
{
	if (fd >= 0 && hl_held_find((unsigned)fd, (unsigned)fd) < 0)
		hl_sys_close(fd);
}

/* A file that was renamed goes on growing under its new name. After a removal, the storage goes on in memory,
 * and is saved under the old name. */
static int open_rotated(int error)
{
	static HL_LARGE_BSS char path[PATH_MAX];
	enum hl_mapped_file found = hl_mapped_file_path(storage.extents[0].bytes, path);

	if (found == HL_MAPPED_FILE_REMOVED)
		HL_PUBLISH(storage.is_mapped, false);
	return found == HL_MAPPED_FILE_NAMED ? hl_held_keep(HL_HELD_PROFILE, open_if_ours(path)) : error;
}

static int open_anywhere(void)
{
	int fd = hl_storage_open();

	return storage.is_mapped && (fd == -ENOENT || fd == -ESTALE) ? open_rotated(fd) : fd;
}

static int grow_file(size_t size, struct hl_storage_extent *added)
{
	if (storage.is_pooled)
		return add_mapping(-1, size, added);
	int fd = open_anywhere();
	if (!storage.is_mapped)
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

	return storage.is_mapped ? storage.ready : mapped_size - HL_MIN(mapped_size, storage.size);
}

int hl_storage_grow(size_t at_least, struct hl_storage_extent *added)
{
	size_t size = next_extent_size(at_least), room = certain_room();

	if (storage.extent_count == HL_MAX_EXTENTS)
		return -EFBIG;
	if (room && room >= at_least)
		size = HL_MIN(size, room);
	if (!storage.is_mapped)
		return hl_held_mapped_size(HL_HELD_PROFILE) && size > room ? -EPERM : add_memory(size, added);
	if (size <= room) {
		take_ready(size, added);
		return 0;
	}
	if (storage.retry_ns && hl_clock_ns() < storage.retry_ns)
		return storage.last_error;
	int result = grow_file(size, added);
	/* Descriptors and memory can come back at any moment, and asking for them is cheap. */
	bool is_lasting = result < 0 && result != -EMFILE && result != -ENFILE && result != -ENOMEM;
	storage.retry_ns = is_lasting ? hl_clock_ns() + RETRY_NS : 0;
	storage.last_error = result;
	storage.limit = storage.size > storage.limit ? 0 : storage.limit;
	return result;
}

void hl_storage_hold(void)
{
	int fd = storage.file.inode ? open_anywhere() : -ENOENT;

	if (fd != hl_held_descriptor(HL_HELD_PROFILE))
		hl_held_keep(HL_HELD_PROFILE, fd);
}

void hl_storage_reserve(size_t room, uint64_t limit)
{
	int fd = hl_held_descriptor(HL_HELD_PROFILE), result = -ENOSPC;

	if (storage.is_lost || limit >= storage.size + room || certain_room() ||
	    hl_held_mapped_size(HL_HELD_PROFILE))
		return;
	for (; (fd >= 0 || storage.is_pooled) && result < 0 && room >= hl_program.page_size; room /= 2)
		result = storage.is_mapped ? make_ready(fd, room)
		                           : hl_held_map(HL_HELD_PROFILE, storage.size + room);
	storage.limit = HL_MAX(storage.size + certain_room(), limit);
}

bool hl_storage_is_pooled(void)
{
	return storage.is_pooled;
}

bool hl_storage_is_mapped(void)
{
	return storage.is_mapped;
}

uint64_t hl_storage_size(void)
{
	return storage.size;
}

uint64_t hl_storage_limit(void)
{
	return storage.limit ? storage.limit : UINT64_MAX;
}

const struct hl_storage_extent *hl_storage_extent(unsigned index)
{
	return index < HL_ACQUIRE(storage.extent_count) ? &storage.extents[index] : NULL;
}

void hl_storage_note_unmapped(bool is_lost)
{
	if (is_lost)
		HL_STORE(storage.is_lost, true);
	HL_PUBLISH(storage.is_mapped, false);
}

bool hl_storage_is_lost(void)
{
	return HL_LOAD(storage.is_lost);
}

static int check_file(void)
{
	struct stat status;
	int result = storage.is_lost     ? -EBADMSG
	             : is_out_of_reach() ? -EXDEV
	                                 : hl_sys_stat(hl_destination.profile, &status);

	if (result < 0 || hl_file_id_equal(hl_file_id_in(&status), storage.file))
		return result;
	/* logrotate leaves an empty file. */
	return S_ISREG(status.st_mode) && !status.st_size ? -ENOENT : -ESTALE;
}

int hl_storage_check_file(void)
{
	int result = check_file();

	if (result != -ENOENT && result != -ESTALE)
		return result;
	hl_destination_follow();
	return check_file();
}

static int write_out(const char *path, enum hl_publish how, struct hl_file_id *file)
{
	if (hl_output_folder_is_lost())
		return -EXDEV;
	int result = hl_draft_open(&draft, path);

	for (unsigned i = 0; i < storage.extent_count && result == 0; i++)
		result = hl_sys_write_all(draft.fd, storage.extents[i].bytes, storage.extents[i].size);
	struct hl_file_id written = hl_file_id_of(draft.fd);
	result = hl_draft_close(&draft, result, path, how);
	if (result == 0)
		*file = written;
	return result;
}

/* The header comes last, since it says how much of the file is in use. */
static int write_in_place(void)
{
	uint64_t offset = storage.size;
	int result = 0;

	for (unsigned i = storage.extent_count; i-- > 0 && result == 0;) {
		offset -= storage.extents[i].size;
		result = hl_held_write(HL_HELD_PROFILE, offset, storage.extents[i].bytes,
		                       storage.extents[i].size);
	}
	return result;
}

int hl_storage_restore(void)
{
	int result = hl_storage_check_file();

	if (result != -ENOENT)
		return result;
	hl_destination_hold();
	if (!hl_destination_has_rival()) { /* a newer run may have removed the file */
		result = write_out(hl_destination.profile, HL_REPLACE, &storage.file);
		if (result == 0) {
			HL_PUBLISH(storage.is_mapped, false);
			hl_held_release(HL_HELD_PROFILE);
		}
	}
	hl_destination_release();
	return result;
}

static int save(void)
{
	if (!storage.file.inode)
		return write_out(hl_destination.profile, HL_ONLY_IF_NEW, &storage.file);
	int result = hl_storage_check_file();
	if (result == -ENOENT && (result = hl_storage_restore()) == 0)
		return 0;
	if (!storage.is_lost && hl_held_is_writable(HL_HELD_PROFILE))
		return write_in_place();
	if (result == 0) /* the program may have written over it */
		result = hl_profile_check(hl_destination.profile);
	return result < 0 ? result : write_out(hl_destination.profile, HL_REPLACE, &storage.file);
}

int hl_storage_save(void)
{
	if (storage.is_mapped)
		return 0;
	if (storage.file.inode && hl_held_is_writable(HL_HELD_PROFILE))
		return save();
	hl_destination_hold();
	int result = save();
	hl_destination_release();
	return result;
}

int hl_storage_save_copy(const char *path)
{
	struct hl_file_id copy;

	return storage.is_lost ? -EBADMSG : write_out(path, HL_ONLY_IF_NEW, &copy);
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
	struct hl_storage_extent run = { 0 };

	hl_trace_file_abandon();
	for (unsigned i = 0; i <= storage.extent_count; i++) {
		struct hl_storage_extent next = i < storage.extent_count ? storage.extents[i] : storage.ahead;
		if (run.size && run.bytes + run.size != next.bytes) {
			hl_storage_blank(run);
			run.size = 0;
		}
		run = run.size ? (struct hl_storage_extent){ run.bytes, run.size + next.size } : next;
	}
	if (run.size)
		hl_storage_blank(run);
	storage.extent_count = 0;
	storage.ahead.size = 0;
}

void hl_storage_detach(void)
{
	hl_trace_file_abandon();
	for (unsigned i = 0; i < storage.extent_count; i++) {
		struct hl_storage_extent extent = storage.extents[i];
		char *copy = hl_memory_map(extent.size);

		if (copy)
			HL_SYS(SYS_mremap, memcpy(copy, extent.bytes, extent.size), extent.size, extent.size,
			       MREMAP_MAYMOVE | MREMAP_FIXED, extent.bytes);
	}
	storage.is_mapped = false;
}
