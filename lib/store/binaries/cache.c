#include "store/binaries/cache.h"

#include "base/memory.h"
#include "common/run/cache_folder.h"
#include "common/sys/file_id.h"
#include "common/sys/folder.h"
#include "common/sys/process.h"
#include "store/file_system.h"

#include <string.h>

#define DRAFT_SUFFIX ".part"
#define SECOND_NS 1000000000ULL

enum {
	USE_STEP_S = 60,       /* a copy is marked as used no more often */
	DRAFT_PATIENCE_S = 10, /* a draft that nobody has written to for this long is abandoned */
	DRAFT_NAME_SIZE = HL_KEPT_NAME_SIZE + sizeof DRAFT_SUFFIX,
	DISK_BLOCK = 4096,
	SMALL_COPY = 256 << 10,
	LIMIT_IN_MEMORY = 64 << 20,
};

/* Whether the modification time is that far from now, in either direction: on a network file system it is the
 * server's. */
static bool is_older(const struct stat *status, uint64_t seconds)
{
	uint64_t now_ns = hl_unix_time_ns(), then_ns = hl_nanoseconds(status->st_mtim);

	return HL_MAX(now_ns, then_ns) - HL_MIN(now_ns, then_ns) > seconds * SECOND_NS;
}

static int stat_in(int folder, const char *name, struct stat *status)
{
	return (int)HL_SYS(SYS_newfstatat, folder, name, status, AT_SYMLINK_NOFOLLOW);
}

int hl_binary_cache_use(int folder, const char *name)
{
	struct stat status;
	int result = stat_in(folder, name, &status);

	if (result < 0)
		return result;
	if (!status.st_size) /* as a crash of the machine can leave it */
		return -ENOENT;
	if (is_older(&status, USE_STEP_S))
		HL_SYS(SYS_utimensat, folder, name, NULL, AT_SYMLINK_NOFOLLOW);
	return 0;
}

struct hl_binary_cache_limits hl_binary_cache_limits(int folder, uint64_t limit)
{
	struct hl_disk disk = hl_disk_of(folder);

	/* On tmpfs, the copies would count towards the program's memory limit. */
	if (disk.is_tmpfs)
		limit = HL_MIN(limit, (uint64_t)LIMIT_IN_MEMORY);
	return (struct hl_binary_cache_limits){ limit, disk.free_bytes / 10 };
}

static int create(int folder, const char *name)
{
	return (int)HL_SYS(SYS_openat, folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	                   S_IRUSR | S_IWUSR);
}

int hl_binary_cache_create_draft(int folder, const char *name)
{
	char draft_name[DRAFT_NAME_SIZE];
	struct stat status;
	int fd = create(folder, HL_SNPRINTF(draft_name, "%s" DRAFT_SUFFIX, name));

	if (fd == -EEXIST && stat_in(folder, draft_name, &status) == 0 &&
	    is_older(&status, DRAFT_PATIENCE_S) && HL_SYS(SYS_unlinkat, folder, draft_name, 0) == 0)
		fd = create(folder, draft_name);
	/* Another process may have finished since the caller looked. */
	if (fd < 0 || hl_binary_cache_use(folder, name) < 0)
		return fd;
	hl_sys_close(fd);
	HL_SYS(SYS_unlinkat, folder, draft_name, 0);
	return -EEXIST;
}

void hl_binary_cache_finish(int folder, const char *name, int draft, bool is_whole)
{
	char draft_name[DRAFT_NAME_SIZE];
	struct hl_file_id own = hl_file_id_of(draft);
	struct stat status;

	HL_SNPRINTF(draft_name, "%s" DRAFT_SUFFIX, name);
	is_whole &= hl_sys_close(draft) == 0; /* on NFS, a full disk shows only here */
	if (stat_in(folder, draft_name, &status) < 0 || !hl_file_id_equal(own, hl_file_id_in(&status)))
		return;
	if (is_whole && HL_SYS(SYS_renameat, folder, draft_name, folder, name) == 0)
		return;
	/* An empty draft stays as a sign of failure. Otherwise each process of a build would fill the user's
	 * disk quota again. */
	HL_SYS(SYS_unlinkat, folder, draft_name, 0);
	hl_sys_close(create(folder, draft_name));
}

struct cache_usage {
	uint64_t bytes, files;
};

struct cache_listing {
	struct cache_usage usage;
	size_t count;
	struct cached_binary {
		uint64_t used_ns, bytes;
		char name[DRAFT_NAME_SIZE];
	} files[2 * HL_MOST_CACHED_BINARIES];
	uint64_t entries[1024];
};

static void list_file(int folder, const char *name, struct cache_listing *listing)
{
	size_t digits = strspn(name, "0123456789abcdef"), size = strlen(name) + 1;
	struct stat status;

	if (!digits || name[digits] != '-' || size > DRAFT_NAME_SIZE || stat_in(folder, name, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	uint64_t bytes = HL_ROUND_UP((uint64_t)status.st_size, DISK_BLOCK);
	listing->usage.bytes += bytes;
	listing->usage.files++;
	if (listing->count == sizeof listing->files / sizeof *listing->files)
		return;
	struct cached_binary *file = &listing->files[listing->count++];
	file->used_ns = hl_nanoseconds(status.st_mtim);
	file->bytes = bytes;
	memcpy(file->name, name, size);
}

static void remove_oldest(int folder, struct cache_listing *listing)
{
	struct cached_binary *oldest = listing->files;

	for (struct cached_binary *file = oldest; file < listing->files + listing->count; file++)
		if (file->used_ns < oldest->used_ns)
			oldest = file;
	long result = HL_SYS(SYS_unlinkat, folder, oldest->name, 0);
	if (result == 0 || result == -ENOENT) {
		listing->usage.bytes -= oldest->bytes;
		listing->usage.files--;
	}
	*oldest = listing->files[--listing->count];
}

/* A program may load hundreds of new libraries in a row. So for one second, the last listing serves for all
 * small copies. */
static struct {
	struct cache_usage usage;
	uint64_t most_bytes, time_ns;
} last;

static bool is_within(struct cache_usage usage, uint64_t most_files)
{
	return usage.bytes <= last.most_bytes && usage.files <= most_files;
}

static bool list_and_trim(int folder, uint64_t total)
{
	enum { SPARE_FILES = HL_MOST_CACHED_BINARIES / 16 }; /* so that the next copies need no listing */
	struct cache_listing *listing = hl_memory_map(sizeof *listing);

	if (!listing)
		return false;
	struct hl_listing entries = { folder, listing->entries, .size = sizeof listing->entries };
	for (const char *name; (name = hl_listing_next(&entries));)
		list_file(folder, name, listing);
	/* The copies never take more than a quarter of the room that would be free without them. */
	last.most_bytes = HL_MIN(total, (hl_disk_of(folder).free_bytes + listing->usage.bytes) / 4);
	uint64_t most_files =
		HL_MOST_CACHED_BINARIES - (listing->usage.files > HL_MOST_CACHED_BINARIES ? SPARE_FILES : 0);
	while (listing->count && !is_within(listing->usage, most_files))
		remove_oldest(folder, listing);
	last.usage = listing->usage;
	last.time_ns = hl_unix_time_ns();
	hl_memory_unmap(listing, sizeof *listing);
	return is_within(last.usage, HL_MOST_CACHED_BINARIES);
}

bool hl_binary_cache_make_room(int folder, int draft, uint64_t size, uint64_t total)
{
	/* From now on, every process that lists the folder counts the draft at its full size. */
	if (hl_sys_write_at(draft, size - 1, "", 1) < 0)
		return false;
	last.usage.bytes += HL_ROUND_UP(size, DISK_BLOCK);
	last.usage.files++;
	return (size <= SMALL_COPY && hl_unix_time_ns() - last.time_ns < SECOND_NS &&
	        is_within(last.usage, HL_MOST_CACHED_BINARIES)) ||
	       list_and_trim(folder, total);
}
