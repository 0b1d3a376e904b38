#include "store/record_file.h"

#include "base/sandbox/held_files.h"
#include "common/sys/folder.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "store/child_table.h"
#include "store/destination.h"
#include "store/profile_file.h"

#include <string.h>

struct hl_saved_fd hl_record_saved_fd;

static struct record_file {
	struct hl_lock lock;
	bool was_written, is_final;
	struct hl_file_id held;
	struct hl_record last; /* the last record that was written */
} file;

static char content[HL_RECORD_MAX_SIZE]; /* under file.lock */
static HL_LARGE_BSS struct hl_draft draft;
static HL_LARGE_BSS struct hl_child_entry children[HL_MOST_CHILDREN_IN_EXTRAS];

void hl_record_file_reset(void)
{
	int fd = hl_destination.kind == HL_DESTINATION_STREAM ? hl_descriptor_named(hl_destination.run.name)
	                                                      : -1;

	file = (struct record_file){ 0 };
	hl_record_saved_fd = (struct hl_saved_fd){ .fd = fd };
	if (fd >= 0)
		hl_record_saved_fd.file = hl_destination.run.stream;
}

/* NULL if the process has a profile, whose header has the same facts. */
static const struct hl_record_attributes *attributes_of(const struct hl_record *record,
                                                        struct hl_record_attributes *attributes)
{
	if (hl_profile_exists())
		return NULL;
	attributes->children = children;
	attributes->extras = (struct hl_record_extras){
		.calls = (uint32_t)(record->allocs + record->frees),
		.flags = HL_LOAD(hl_header->flags),
		.losses = HL_LOAD(hl_trusted.losses),
		.rss_check = hl_header->rss_check,
		.parent_pid = hl_destination.self.parent_pid,
		.start_unix_ns = hl_unix_time_ns() - record->elapsed_ns,
		.exit_code = hl_header->exit_code,
		.child_count = record->complete ? hl_child_table_copy(children) : 0,
	};
	return attributes;
}

int hl_record_file_write_to(struct hl_draft *own_draft, const char *path, const struct hl_record *record,
                            enum hl_publish how)
{
	struct hl_record_attributes attributes;

	return hl_record_write(own_draft, path, record, attributes_of(record, &attributes), how);
}

static int write_in_place(const struct hl_record *record)
{
	struct hl_strbuf text = HL_TEXT(content);
	bool is_stream = hl_destination.kind == HL_DESTINATION_STREAM;

	hl_record_format(&text, record);
	if (hl_record_saved_fd.fd >= 0)
		return hl_saved_fd_write(&hl_record_saved_fd, &text);
	/* Without O_NONBLOCK, a pipe with no reader would keep the program from ending. */
	int fd = hl_sys_open(hl_destination.record,
	                     O_WRONLY | O_NONBLOCK | (is_stream ? O_APPEND : O_NOFOLLOW));
	if (fd < 0)
		return fd;
	int result = hl_sys_write_all(fd, text.data, text.length);
	if (result == 0 && !is_stream)
		result = (int)HL_SYS(SYS_ftruncate, fd, text.length);
	else if (result == -ENOSPC && !is_stream)
		HL_SYS(SYS_fsetxattr, fd, HL_RECORD_ATTRIBUTE, text.data, text.length, 0);
	int closed = hl_sys_close(fd);
	return result < 0 ? result : closed;
}

/* Whether the program has the file open for writing. If the file were replaced, the program's later output
 * would be lost, such as what exit flushes. */
static bool is_open_in_program(struct hl_file_id file_id)
{
	struct hl_listing listing = hl_listing_open("/proc/self/fd");
	bool is_found = false;
	uint64_t fd;

	for (const char *name; (name = hl_listing_next(&listing));)
		if (hl_scan_number(&name, 10, &fd) && hl_held_find((unsigned)fd, (unsigned)fd) < 0 &&
		    hl_file_id_equal(hl_file_id_of((int)fd), file_id))
			is_found |= (HL_SYS(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
	hl_listing_close(&listing);
	return is_found;
}

/* 0 if the file at the name may be replaced, -ENOENT if there is none, or why it must stay. */
static int check_name(void)
{
	struct hl_record found;
	struct stat status;
	int result = hl_record_read_owner(hl_destination.record, &found);

	if ((result == 0 && !hl_destination_owns(&found)) || (result == -ENOENT && !hl_profile_exists())) {
		hl_destination_resolve_rival();
		result = hl_record_read_owner(hl_destination.record, &found);
	}
	if ((result < 0 && result != -EINVAL) || hl_sys_stat(hl_destination.record, &status) < 0)
		return result < 0 ? result : -ENOENT;
	/* An empty file may be replaced, since logrotate leaves one, unless a program has it open and has yet
	 * to write. */
	bool is_empty = S_ISREG(status.st_mode) && !status.st_size;
	if (result == -EINVAL)
		return is_empty && hl_file_check_writers(hl_destination.record) == 0 ? 0 : -EEXIST;
	if (!hl_destination_owns(&found))
		return -ESTALE;
	hl_files_add_umask(hl_umask_of_file(status.st_mode)); /* its owner may have made it private */
	bool has_writer = hl_file_check_writers(hl_destination.record) < 0;
	return has_writer && is_open_in_program(hl_file_id_in(&status)) ? -EEXIST : 0;
}

static int write_at_destination(const struct hl_record *record)
{
	int result;

	if (hl_destination_is_unreachable())
		return -EXDEV;
	if (hl_destination.kind == HL_DESTINATION_PROCS && !file.was_written && !hl_profile_exists()) {
		do
			result = hl_record_file_write_to(&draft, hl_destination.record, record,
			                                 HL_ONLY_IF_NEW);
		while (result == -EEXIST && hl_destination_try_next_name());
		return result;
	}
	result = hl_destination.kind == HL_DESTINATION_NAMED ? check_name() : 0;
	if (result < 0 && result != -ENOENT)
		return result;
	result = hl_record_file_write_to(&draft, hl_destination.record, record,
	                                 result == 0 ? HL_REPLACE : HL_ONLY_IF_NEW);
	/* A full disk or a read-only folder has no room for a draft, but the old record's block is there. */
	bool has_no_room = result == -ENOSPC || result == -EDQUOT || result == -EACCES;
	bool may_overwrite = has_no_room && record->complete && file.was_written;
	return may_overwrite && write_in_place(record) == 0 ? 0 : result;
}

static int write_by_name(const struct hl_record *record)
{
	hl_destination_hold();
	int result = write_at_destination(record);
	hl_destination_release();
	return result;
}

/* A mapped file cannot change its size, so the record is padded with leading zeros in elapsed_s. */
static void pad(struct hl_strbuf *text, size_t size)
{
	enum { COLUMNS_BEFORE = 4 };
	char *field = (char *)memrchr(text->data, '\n', text->length - 1) + 1;

	if (size <= text->length)
		return;
	for (int i = 0; i < COLUMNS_BEFORE; i++)
		field = strchr(field, ',') + 1;
	memmove(field + size - text->length, field, (size_t)(text->data + text->length - field));
	memset(field, '0', size - text->length);
	text->length = size;
}

static int write_held(const struct hl_record *record)
{
	struct hl_strbuf text = HL_TEXT(content);
	size_t fixed_size = hl_held_mapped_size(HL_HELD_RECORD);

	hl_record_format(&text, record);
	pad(&text, fixed_size);
	/* The file is truncated before the write. A kill in between leaves a cut record, which is still
	 * recognised. A record followed by old text would pass for a file of the user's. */
	int fd = hl_held_descriptor(HL_HELD_RECORD), result = 0;
	struct stat status;
	struct hl_record_attributes attributes;
	hl_record_attributes_store(fd, attributes_of(record, &attributes));
	if (!fixed_size && hl_sys_fstat(fd, &status) == 0 && (size_t)status.st_size > text.length)
		result = (int)HL_SYS(SYS_ftruncate, fd, text.length);
	return result < 0 ? result : hl_held_write(HL_HELD_RECORD, 0, text.data, text.length);
}

/* Whether the program has written to the held file, or is about to. */
static bool is_held_file_in_use(bool is_last_write)
{
	struct hl_record found;
	long length = HL_SYS(SYS_pread64, hl_held_descriptor(HL_HELD_RECORD), content, sizeof content - 1, 0);

	content[HL_MAX(length, 0)] = '\0';
	if (length > 0 && hl_record_parse_owner(content, (size_t)length, &found) < 0)
		return true;
	return (length == 0 || is_last_write) && is_open_in_program(file.held);
}

static int write_file(const struct hl_record *record)
{
	if (!hl_held_is_writable(HL_HELD_RECORD))
		return write_by_name(record);
	if (hl_destination.kind == HL_DESTINATION_NAMED && is_held_file_in_use(record->complete))
		return -EEXIST;
	int result = write_held(record);
	/* The held file may have been rotated. */
	bool lacks_name =
		record->complete && !hl_file_id_equal(hl_file_id_at(hl_destination.record), file.held);
	return (result < 0 || lacks_name) && write_by_name(record) == 0 ? 0 : result;
}

bool hl_record_file_hold(void)
{
	if (!hl_lock(&file.lock))
		return false;
	hl_destination_follow();
	bool exists = file.was_written && !hl_destination_is_unreachable() && hl_destination_has_own_record();
	if (exists)
		file.held = hl_file_id_of(
			hl_held_keep(HL_HELD_RECORD,
		                     hl_sys_open(hl_destination.record, O_RDWR | O_NONBLOCK | O_NOFOLLOW)));
	hl_unlock(&file.lock);
	return exists;
}

void hl_record_file_map(void)
{
	enum { ROOM_FOR_DIGITS = 64 };
	struct stat status;

	if (!hl_lock(&file.lock))
		return;
	if (!hl_held_mapped_size(HL_HELD_RECORD) &&
	    hl_sys_fstat(hl_held_descriptor(HL_HELD_RECORD), &status) == 0) {
		hl_held_map(HL_HELD_RECORD,
		            HL_MIN((size_t)status.st_size + ROOM_FOR_DIGITS, HL_RECORD_MAX_SIZE - 1));
		write_held(&file.last);
	}
	hl_unlock(&file.lock);
}

void hl_record_file_await(void)
{
	if (hl_lock(&file.lock))
		hl_unlock(&file.lock);
}

int hl_record_file_write(const struct hl_record *record)
{
	bool waits_for_exit = hl_destination.kind == HL_DESTINATION_STREAM ||
	                      (hl_destination.is_root && hl_destination.run.flags & HL_RUN_NAME_IN_COMMAND);
	int result = 0;

	if (hl_destination.kind == HL_DESTINATION_NONE || (waits_for_exit && !record->complete) ||
	    (hl_profile_exists() && hl_storage.is_pooled))
		return 0;
	if (!hl_lock(&file.lock))
		return -EDEADLK;
	if (!file.is_final) {
		result = hl_destination.kind == HL_DESTINATION_STREAM ? write_in_place(record)
		                                                      : write_file(record);
		file.was_written |= result == 0;
		file.is_final = record->complete;
		file.last = *record;
	}
	hl_unlock(&file.lock);
	return result;
}

bool hl_record_file_remove(void)
{
	if (!hl_lock(&file.lock))
		return false;
	hl_destination_hold();
	bool is_gone = !hl_destination_is_unreachable() &&
	               (!hl_destination_has_own_record() || hl_sys_unlink(hl_destination.record) == 0);
	if (is_gone && hl_file_id_equal(hl_file_id_at(hl_destination.record), file.held))
		is_gone = false; /* it could not even be read */
	if (is_gone)
		hl_held_release(HL_HELD_RECORD);
	file.is_final |= is_gone;
	hl_destination_release();
	hl_unlock(&file.lock);
	return is_gone;
}

void hl_record_file_reopen(void)
{
	HL_STORE(file.is_final, false);
}
