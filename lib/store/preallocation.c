#include "store/preallocation.h"

#include "common/format/pool.h"
#include "common/run/files.h"
#include "common/run/names.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "store/chunks.h"
#include "store/destination.h"

#include <string.h>

enum { MOST_MARKERS = 256 };

/* What a marker file holds. */
static HL_LARGE_BSS struct marker_owner {
	int32_t pid;
	uint32_t pid_namespace;
	char record[NAME_MAX + 1]; /* without its folder */
} owner;

static HL_LARGE_BSS char marker[PATH_MAX], path[PATH_MAX];

static void name_marker(unsigned number)
{
	char name[24];

	hl_destination_marker(marker, HL_SNPRINTF(name, "confined-%u", number));
}

static void name_owners_file(const char *suffix)
{
	struct hl_strbuf text = hl_destination_procs_folder(path);

	hl_strbuf_add(&text, "/");
	hl_name_beside(&text, hl_path_name(owner.record), suffix);
}

static void trim_profile(void)
{
	struct hl_profile_header header;
	struct stat status;
	int fd = hl_sys_open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW);

	if (fd < 0)
		return;
	if (HL_SYS(SYS_pread64, fd, &header, sizeof header, 0) == sizeof header &&
	    memcmp(header.magic, HL_PROFILE_MAGIC, HL_PROFILE_MAGIC_SIZE) == 0 &&
	    header.run_id == hl_destination.run.id && hl_sys_fstat(fd, &status) == 0 &&
	    header.used_size < (uint64_t)status.st_size && HL_SYS(SYS_ftruncate, fd, header.used_size) == 0) {
		const struct timespec times[] = { status.st_atim, status.st_mtim };
		HL_SYS(SYS_utimensat, fd, NULL, times, 0);
	}
	hl_sys_close(fd);
}

/* Each process that could still join a pool has it open for writing. */
static void remove_empty_pool(void)
{
	struct stat status;

	if (hl_file_check_writers(path) == 0 && hl_sys_stat(path, &status) == 0 && !status.st_size)
		hl_sys_unlink(path);
}

/* A second check, for a file system that does not count a mapping as a writer. */
static bool is_alive(uint32_t pid_namespace)
{
	struct hl_process_status status;

	return owner.pid_namespace == pid_namespace && hl_process_status(owner.pid, &status) && status.alive;
}

/* Reclaims the space of the marker's process, and removes the marker. -ENOENT if there is no marker, and
 * -EBUSY if the process still runs. */
static int reclaim(uint32_t pid_namespace)
{
	long length = hl_sys_read_file(marker, (char *)&owner, sizeof owner);

	if (length < 0)
		return -ENOENT;
	if (length <= (long)offsetof(struct marker_owner, record))
		return -EBUSY;
	name_owners_file(HL_PROFILE_SUFFIX);
	int writers = hl_file_check_writers(path);
	if (writers == -EAGAIN || is_alive(pid_namespace))
		return -EBUSY;
	if (writers == 0)
		trim_profile();
	name_owners_file(HL_POOL_SUFFIX);
	remove_empty_pool();
	hl_sys_unlink(marker);
	return 0;
}

static int create_marker(uint32_t pid_namespace)
{
	int fd = hl_file_create(marker, O_WRONLY);

	if (fd < 0)
		return fd;
	owner.pid = hl_destination.self.pid;
	owner.pid_namespace = pid_namespace;
	size_t length = strlen(HL_SNPRINTF(owner.record, "%s", hl_path_name(hl_destination.record)));
	int result = hl_sys_write_all(fd, &owner, offsetof(struct marker_owner, record) + length);
	hl_sys_close(fd);
	if (result < 0)
		hl_sys_unlink(marker);
	return result;
}

void hl_preallocation_register(void)
{
	static int registered_pid;

	if (registered_pid == hl_destination.self.pid || hl_destination.kind != HL_DESTINATION_PROCS ||
	    !hl_storage.is_mapped || hl_storage.is_pooled || hl_destination_is_unreachable())
		return;
	registered_pid = hl_destination.self.pid;
	hl_destination_follow();
	uint32_t pid_namespace = hl_process_pid_namespace();
	for (unsigned number = 0; number < MOST_MARKERS; number++) {
		name_marker(number);
		if (reclaim(pid_namespace) != -EBUSY && create_marker(pid_namespace) != -EEXIST)
			return;
	}
}

void hl_preallocation_reclaim(void)
{
	if (!hl_destination.is_root || !hl_header->descendants || hl_destination_is_unreachable())
		return;
	for (unsigned number = 0; number < MOST_MARKERS; number++) {
		name_marker(number);
		if (reclaim(hl_header->pid_namespace) == -ENOENT)
			return;
	}
}
