#include "store/storage.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/settings.h"
#include "common/bulky.h"
#include "common/sys.h"
#include "store/file_system.h"
#include "store/place.h"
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
	struct hl_extent extents[HL_MAX_EXTENTS];
	unsigned extent_count;
	struct hl_extent ahead; /* mapped past the end of the file, without access */
	uint64_t size;
	uint64_t limit; /* 0 while the file can grow */
	bool is_mapped, is_lost;
	struct hl_file_id file; /* none until there is a file */
	int last_error;
	uint64_t retry_ns;
} storage;

static HL_BULKY struct hl_draft draft;

static size_t next_extent_size(size_t at_least)
{
	size_t size = HL_MAX(storage.size / 8, MIN_EXTENT);

	return HL_ROUND_UP(HL_MAX(size, at_least), hl_program.page_size);
}

static void add_extent(char *bytes, size_t size, struct hl_extent *added)
{
	*added = storage.extents[storage.extent_count] = (struct hl_extent){ bytes, size };
	HL_PUBLISH(storage.extent_count, storage.extent_count + 1);
	storage.size += size;
}

static int map_ahead(int fd, size_t size)
{
	long address = HL_SYS(SYS_mmap, NULL, size, PROT_NONE, MAP_SHARED, fd, storage.size);

	if (address < 0)
		return (int)address;
	if (storage.ahead.size)
		HL_SYS(SYS_munmap, storage.ahead.bytes, storage.ahead.size);
	storage.ahead = (struct hl_extent){ (char *)address, size };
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

static int add_mapping(int fd, size_t size, struct hl_extent *added)
{
	int result = hl_sys_reserve(fd, storage.size, size);

	if (result == 0 && size > storage.ahead.size && map_ahead(fd, size + spare_size()) < 0)
		result = map_ahead(fd, size);
	if (result == 0)
		result = (int)HL_SYS(SYS_mprotect, storage.ahead.bytes, size, PROT_READ | PROT_WRITE);
	if (result < 0) {
		HL_SYS(SYS_ftruncate, fd, storage.size); /* gives back a part that was reserved */
		return result;
	}
	add_extent(storage.ahead.bytes, size, added);
	storage.ahead = (struct hl_extent){ storage.ahead.bytes + size, storage.ahead.size - size };
	return 0;
}

static int add_memory(size_t size, struct hl_extent *added)
{
	char *bytes = hl_memory_map(size);

	if (!bytes)
		return -ENOMEM;
	add_extent(bytes, size, added);
	return 0;
}

int hl_storage_create(struct hl_extent *first)
{
	hl_storage_lock = (struct hl_lock){ 0 };
	storage = (struct storage){ 0 };
	if (HL_SETTING(OUTPUT_STORAGE) == HL_STORAGE_UNMAPPED)
		return add_memory(next_extent_size(0), first);

	int fd = hl_file_create(hl_place.profile, O_RDWR);
	if (fd < 0)
		return fd;
	int result = hl_file_system_may_map(fd) ? add_mapping(fd, next_extent_size(0), first) : -EOPNOTSUPP;
	storage.is_mapped = result == 0;
	if (storage.is_mapped)
		storage.file = hl_file_id_of(fd);
	else
		hl_sys_unlink(hl_place.profile);
	hl_sys_close(fd);
	return result == -EOPNOTSUPP || result == -ENODEV ? add_memory(next_extent_size(0), first) : result;
}

int hl_storage_open(void)
{
	int fd = hl_sys_open(hl_place.profile, O_RDWR | O_NONBLOCK);

	if (fd < 0 || hl_file_id_equal(hl_file_id_of(fd), storage.file))
		return fd;
	hl_sys_close(fd);
	return -ESTALE;
}

static int grow_file(size_t size, struct hl_extent *added)
{
	int fd = hl_storage_open();

	if (fd < 0)
		return fd;
	int result = add_mapping(fd, size, added);
	hl_sys_close(fd);
	return result;
}

int hl_storage_grow(size_t at_least, struct hl_extent *added)
{
	size_t size = next_extent_size(at_least);

	if (storage.extent_count == HL_MAX_EXTENTS)
		return -EFBIG;
	if (!storage.is_mapped)
		return add_memory(size, added);
	if (storage.retry_ns && hl_clock_ns() < storage.retry_ns)
		return storage.last_error;
	int result = grow_file(size, added);
	/* Descriptors and memory can come back at any moment, and asking for them is cheap. */
	bool is_lasting = result < 0 && result != -EMFILE && result != -ENFILE && result != -ENOMEM;
	storage.retry_ns = is_lasting ? hl_clock_ns() + RETRY_NS : 0;
	storage.last_error = result;
	storage.limit = is_lasting ? storage.size : 0;
	return result;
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

const struct hl_extent *hl_storage_extent(unsigned index)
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

int hl_storage_check_file(void)
{
	struct stat status;
	int result = storage.is_lost ? -EBADMSG : hl_sys_stat(hl_place.profile, &status);

	if (result < 0)
		return result;
	return hl_file_id_equal(hl_file_id_in(&status), storage.file) ? 0 : -ESTALE;
}

static int write_out(const char *path, enum hl_publish how, struct hl_file_id *file)
{
	int result = hl_draft_open(&draft, path);

	for (unsigned i = 0; i < storage.extent_count && result == 0; i++)
		result = hl_sys_write_all(draft.fd, storage.extents[i].bytes, storage.extents[i].size);
	struct hl_file_id written = hl_file_id_of(draft.fd);
	result = hl_draft_close(&draft, result, path, how);
	if (result == 0)
		*file = written;
	return result;
}

int hl_storage_save(void)
{
	if (storage.is_mapped)
		return 0;
	if (!storage.file.inode)
		return write_out(hl_place.profile, HL_ONLY_IF_NEW, &storage.file);
	/* If the file is gone, a newer run may have removed it. */
	int result = hl_storage_check_file();
	return result < 0 ? result : write_out(hl_place.profile, HL_REPLACE, &storage.file);
}

int hl_storage_save_copy(const char *path)
{
	struct hl_file_id copy;

	return storage.is_lost ? -EBADMSG : write_out(path, HL_ONLY_IF_NEW, &copy);
}

bool hl_storage_blank(struct hl_extent extent)
{
	const int access = PROT_READ | PROT_WRITE, flags = MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;

	/* RLIMIT_DATA can refuse private memory, and does not count shared memory. */
	return HL_SYS(SYS_mmap, extent.bytes, extent.size, access, MAP_PRIVATE | flags, -1, 0) >= 0 ||
	       HL_SYS(SYS_mmap, extent.bytes, extent.size, access, MAP_SHARED | flags, -1, 0) >= 0;
}

void hl_storage_abandon(void)
{
	struct hl_extent run = { 0 };

	hl_trace_file_abandon();
	for (unsigned i = 0; i <= storage.extent_count; i++) {
		struct hl_extent next = i < storage.extent_count ? storage.extents[i] : storage.ahead;
		if (run.size && run.bytes + run.size != next.bytes) {
			hl_storage_blank(run);
			run.size = 0;
		}
		run = run.size ? (struct hl_extent){ run.bytes, run.size + next.size } : next;
	}
	if (run.size)
		hl_storage_blank(run);
	storage.extent_count = 0;
	storage.ahead.size = 0;
}

void hl_storage_detach(void)
{
	hl_trace_file_abandon();
	for (unsigned i = 0; i < storage.extent_count && storage.is_mapped; i++) {
		struct hl_extent extent = storage.extents[i];
		char *copy = hl_memory_map(extent.size);

		if (copy)
			HL_SYS(SYS_mremap, memcpy(copy, extent.bytes, extent.size), extent.size, extent.size,
			       MREMAP_MAYMOVE | MREMAP_FIXED, extent.bytes);
	}
	storage.is_mapped = false;
}
