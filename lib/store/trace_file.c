#include "store/trace_file.h"

#include "base/memory.h"
#include "base/program.h"
#include "base/say.h"
#include "base/settings.h"
#include "common/run/files.h"
#include "common/run/names.h"
#include "common/sys/sys.h"
#include "store/chunks.h"
#include "store/destination.h"
#include "store/file_system.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EVENT = sizeof(struct hl_trace_event), LARGEST_WINDOW = 1 << 20, BATCH = 256 << 10 };
enum { BATCH_NS = 100000000 };

struct hl_lock hl_trace_lock;

static struct trace_file {
	struct hl_trace_header *header, header_in_memory;
	struct hl_file_id file;
	struct hl_storage_extent window;   /* the mapped part of the file, or the batch in memory */
	struct hl_trace_event *next, *end; /* within `window` */
	uint64_t event_count;              /* the header has it too, but anyone may overwrite that */
	uint64_t batch_due_ns;
	bool is_on, is_mapped, has_faulted;
} trace = { .header = &trace.header_in_memory };

static HL_LARGE_BSS char path[PATH_MAX], other_path[PATH_MAX];

static void name_beside(char name[PATH_MAX], const char *profile)
{
	struct hl_strbuf text = hl_strbuf_in(name, PATH_MAX);
	size_t suffix = hl_ends_with(profile, HL_PROFILE_SUFFIX) ? strlen(HL_PROFILE_SUFFIX) : 0;

	hl_strbuf_add_bytes(&text, profile, strlen(profile) - suffix);
	hl_strbuf_add(&text, HL_TRACE_SUFFIX);
}

void hl_trace_reset(void)
{
	hl_trace_lock = (struct hl_lock){ 0 };
	trace = (struct trace_file){ .header = &trace.header_in_memory,
		                     .is_on = HL_SETTING(TRACE_ENABLED),
		                     .is_mapped = hl_storage.is_mapped };
	if (trace.is_on && !hl_destination.is_root && !hl_destination.is_forked) {
		hl_destination_parked_profile(other_path);
		name_beside(path, other_path);
		hl_file_remove(path, HL_TRACE_MAGIC);
	}
}

static uint64_t used_size(void)
{
	return sizeof *trace.header + trace.event_count * EVENT;
}

static long map(int fd, uint64_t offset, size_t size)
{
	return hl_memory_mmap(size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
}

/* Unlike hl_sys_write_at, this works under a seccomp filter that forbids pwrite or the blocking of
 * signals. */
static int write_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
	long result = HL_SYS(SYS_lseek, fd, offset, SEEK_SET);

	return result < 0 ? (int)result : hl_sys_write_all(fd, bytes, size);
}

static int create(void)
{
	trace.header_in_memory = (struct hl_trace_header){ .version = HL_TRACE_VERSION,
		                                           .header_size = sizeof *trace.header,
		                                           .run_id = hl_destination.run.id,
		                                           .start_unix_ns = hl_trusted.start_unix_ns,
		                                           .pid = hl_destination.self.pid,
		                                           .event_size = EVENT,
		                                           .lost_count = trace.header->lost_count,
		                                           .flags = trace.is_mapped ? 0 : HL_TRACE_BUFFERED };
	memcpy(trace.header->magic, HL_TRACE_MAGIC, HL_TRACE_MAGIC_SIZE);
	hl_file_remove(path, HL_TRACE_MAGIC);
	int fd = hl_file_create(path, O_RDWR);
	if (fd < 0)
		return fd;
	trace.is_mapped = trace.is_mapped && hl_disk_of(fd).may_map;
	long result = write_at(fd, 0, trace.header, sizeof *trace.header);
	if (result == 0 && trace.is_mapped)
		result = map(fd, 0, sizeof *trace.header);
	if (result < 0) {
		hl_sys_unlink(path);
		hl_sys_close(fd);
		return (int)result;
	}
	if (trace.is_mapped)
		HL_PUBLISH(trace.header, (struct hl_trace_header *)result);
	else
		trace.header->flags = HL_TRACE_BUFFERED;
	trace.file = hl_file_id_of(fd);
	return fd;
}

static int open_file(void)
{
	int fd = trace.file.inode ? hl_file_reopen(path, trace.file) : -ENOENT;

	if (fd != -ENOENT && fd != -ESTALE)
		return fd;
	hl_destination_hold(); /* a newer run may have moved this one */
	name_beside(path, hl_destination.profile);
	fd = trace.file.inode ? hl_file_reopen(path, trace.file) : create();
	hl_destination_release();
	return fd;
}

static void drop_window(void)
{
	struct hl_storage_extent window = trace.window;

	trace.window = (struct hl_storage_extent){ 0 };
	trace.next = trace.end = NULL;
	HL_KEEP_ORDER();
	if (window.size)
		HL_SYS(SYS_munmap, window.bytes, window.size);
}

/* Maps the next part of the file. Near a size limit or a full disk, it takes what room is left. */
static int move_window(int fd)
{
	size_t page = hl_program.page_size,
	       size = HL_MIN(HL_MAX(4 * trace.window.size, 4 * page), LARGEST_WINDOW);
	uint64_t used = used_size(), offset = used - used % page;
	long result;

	drop_window();
	while ((result = hl_sys_reserve(fd, offset, size)) < 0 && size > page)
		size /= 2;
	if (result == 0)
		result = map(fd, offset, size);
	if (result < 0) {
		HL_SYS(SYS_ftruncate, fd, used);
		return (int)result;
	}
	trace.window = (struct hl_storage_extent){ (char *)result, size };
	trace.next = (struct hl_trace_event *)(trace.window.bytes + used % page);
	trace.end = (struct hl_trace_event *)(trace.window.bytes + size);
	return 0;
}

static int write_batch(int fd)
{
	if (!trace.window.size) {
		char *batch = hl_memory_map(BATCH);
		if (!batch)
			return -ENOMEM;
		trace.window = (struct hl_storage_extent){ batch, BATCH };
		trace.next = (struct hl_trace_event *)batch;
		trace.end = trace.next + BATCH / EVENT;
	}
	uint64_t used = used_size(), size = (uint64_t)((char *)trace.next - trace.window.bytes);
	int result = write_at(fd, used, trace.window.bytes, size);
	struct stat status;

	if (result < 0) {
		hl_sys_fstat(fd, &status);
		size = HL_MIN(size, HL_MAX((uint64_t)status.st_size, used) - used);
		trace.header->stop_errno = (uint32_t)-result;
	}
	trace.header->event_count = trace.event_count += size / EVENT;
	trace.next = (struct hl_trace_event *)trace.window.bytes;
	int header_result = write_at(fd, 0, trace.header, sizeof *trace.header);
	return result < 0 ? result : header_result;
}

/* Whether the file still holds what was written. A file that cannot be read is assumed to. */
static bool is_intact(int fd)
{
	const size_t fixed_size = offsetof(struct hl_trace_header, event_count);
	struct hl_trace_header found = trace.header_in_memory;
	struct stat status;

	HL_SYS(SYS_pread64, fd, &found, sizeof found, 0);
	return memcmp(&found, &trace.header_in_memory, fixed_size) == 0 &&
	       (hl_sys_fstat(fd, &status) < 0 || (uint64_t)status.st_size >= used_size());
}

static int write_to(int fd, bool needs_room)
{
	if (!is_intact(fd))
		return -EBADMSG;
	if (trace.has_faulted)
		return -ENOSPC;
	if (trace.header->event_count != trace.event_count)
		return -EBADMSG;
	if (!trace.is_mapped)
		return write_batch(fd);
	if (needs_room)
		return move_window(fd);
	drop_window();
	HL_SYS(SYS_ftruncate, fd, used_size());
	return 0;
}

static const char *reason_to_stop(int error)
{
	if (error == -ENOSPC || error == -EDQUOT || error == -EFBIG)
		return "the trace stops here: the disk is full, or a limit on its size is reached";
	if (error == -EBADMSG)
		return "lost the trace: its file was truncated or overwritten";
	return error == -EEXIST ? "there is no trace: another file has its name"
	                        : "the trace stops here: its file cannot be written";
}

static void update_file(bool needs_room)
{
	int fd = open_file(), result = fd;

	/* A signal handler may have forked, and this may be the child. */
	if (fd >= 0 && HL_LOAD(trace.is_on))
		result = write_to(fd, needs_room);
	if (fd >= 0)
		hl_sys_close(fd);
	if (result >= 0 || hl_storage_error_is_transient(result))
		return;
	trace.is_on = false;
	/* What is in the file now may be another's. */
	if (result == -EBADMSG) {
		hl_trace_file_abandon();
		trace.file = (struct hl_file_id){ 0 };
	}
	HL_STORE(trace.header->stop_errno, (uint32_t)-result);
	hl_notice_post(reason_to_stop(result));
}

static bool may_be_damaged(void)
{
	return HL_LOAD(trace.has_faulted) || HL_LOAD(trace.header->event_count) != trace.event_count;
}

static void note_loss(void)
{
	HL_ATOMIC_ADD(HL_ACQUIRE(trace.header)->lost_count, 1);
}

void hl_trace_file_add(const struct hl_trace_event *event)
{
	if (trace.is_on && (trace.next == trace.end || may_be_damaged()))
		update_file(true);
	if (!trace.is_on)
		return;
	if (trace.next == trace.end || may_be_damaged()) {
		note_loss();
		return;
	}
	*trace.next = *event;
	HL_KEEP_ORDER();
	if (HL_LOAD(trace.has_faulted))
		return;
	trace.next++;
	if (trace.is_mapped) {
		HL_PUBLISH(trace.header->event_count, ++trace.event_count);
	} else if (event->time_ns >= trace.batch_due_ns) {
		trace.batch_due_ns = event->time_ns + BATCH_NS;
		update_file(false);
	}
}

bool hl_trace_begin(void)
{
	if (hl_lock(&hl_trace_lock))
		return true;
	note_loss();
	return false;
}

void hl_trace_flush(void)
{
	if (!hl_trace_begin())
		return;
	if (trace.is_on)
		update_file(false);
	hl_unlock(&hl_trace_lock);
}

void hl_trace_follow(const char *profile)
{
	if (!hl_lock(&hl_trace_lock))
		return;
	name_beside(other_path, profile);
	if (hl_file_id_equal(hl_file_id_at(path), trace.file) && strcmp(path, other_path) != 0) {
		hl_file_remove(other_path, HL_TRACE_MAGIC);
		if (!hl_sys_exists(other_path) && hl_sys_rename(path, other_path) == 0)
			memcpy(path, other_path, sizeof path);
	}
	hl_unlock(&hl_trace_lock);
}

bool hl_trace_file_repair(const void *address)
{
	uintptr_t page_size = hl_program.page_size, page = (uintptr_t)address / page_size * page_size;

	/* Only the header and the next event are ever touched. Another thread may be moving the rest of the
	 * window. */
	if (!page || !trace.is_mapped ||
	    (page != (uintptr_t)HL_LOAD(trace.header) &&
	     (uintptr_t)address - (uintptr_t)HL_LOAD(trace.next) >= EVENT))
		return false;
	HL_STORE(trace.has_faulted, true);
	return hl_storage_blank((struct hl_storage_extent){ (char *)page, page_size });
}

void hl_trace_file_abandon(void)
{
	trace.is_on = false;
	if (trace.header != &trace.header_in_memory)
		hl_storage_blank((struct hl_storage_extent){ (char *)trace.header, sizeof *trace.header });
	if (trace.window.size)
		hl_storage_blank(trace.window);
}
