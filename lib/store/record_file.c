#include "store/record_file.h"

#include "base/held.h"
#include "common/bulky.h"
#include "common/sys.h"
#include "store/place.h"
#include "store/profile_file.h"
#include "store/reach.h"

#include <string.h>

struct hl_outlet hl_record_outlet;

static struct record_file {
	struct hl_lock lock;
	bool was_written, is_final;
	struct hl_file_id held;
	struct hl_record last; /* that was written */
} file;

static HL_BULKY struct hl_draft draft;

void hl_record_file_reset(void)
{
	int fd = hl_place.kind == HL_PLACE_STREAM ? hl_run_stream_descriptor(&hl_place.run) : -1;

	file = (struct record_file){ 0 };
	hl_record_outlet = (struct hl_outlet){ .fd = fd };
	if (fd >= 0)
		hl_record_outlet.file = hl_place.run.stream;
}

static int write_in_place(const struct hl_record *record)
{
	static char content[HL_RECORD_MAX_SIZE];
	struct hl_text text = HL_TEXT(content);
	bool is_stream = hl_place.kind == HL_PLACE_STREAM;

	hl_record_format(&text, record);
	if (hl_record_outlet.fd >= 0)
		return hl_outlet_write(&hl_record_outlet, &text);
	/* Without O_NONBLOCK, a pipe with no reader would keep the program from ending. */
	int fd = hl_sys_open(hl_place.record, O_WRONLY | O_NONBLOCK | (is_stream ? O_APPEND : 0));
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

/* A profile tells best who has the name, since a run preloaded by hand writes no record at start. */
static bool was_superseded(void)
{
	int profile_state = hl_profile_exists() ? hl_storage_check_file() : -ENOENT;
	struct hl_record found;

	if (profile_state == -ESTALE)
		return hl_record_read_owner(hl_place.record, &found) < 0 || !hl_place_owns(&found);
	return profile_state != 0 && hl_place_is_taken();
}

static int write_by_name(const struct hl_record *record)
{
	int result;

	if (hl_reach_is_lost())
		return -EXDEV;
	if (hl_place.kind == HL_PLACE_PROCS && !file.was_written && !hl_profile_exists()) {
		do
			result = hl_record_write(&draft, hl_place.record, record, HL_ONLY_IF_NEW);
		while (result == -EEXIST && hl_place_try_next_name());
		return result;
	}
	if (was_superseded())
		return -ESTALE;
	result = hl_record_write(&draft, hl_place.record, record, HL_REPLACE);
	/* A full disk or a read-only folder has no room for a draft, but the old record's block is there. */
	bool has_no_room = result == -ENOSPC || result == -EDQUOT || result == -EACCES;
	return has_no_room && record->complete && file.was_written && write_in_place(record) == 0 ? 0
	                                                                                          : result;
}

/* A mapped file cannot change its size. Zeros before elapsed_s fill it, and leave that the same number. */
static void pad(struct hl_text *text, size_t size)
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
	static char content[HL_RECORD_MAX_SIZE];
	struct hl_text text = HL_TEXT(content);
	size_t fixed_size = hl_held_mapped_size(HL_HELD_RECORD);

	hl_record_format(&text, record);
	pad(&text, fixed_size);
	int result = hl_held_write(HL_HELD_RECORD, 0, text.data, text.length);
	if (result == 0 && !fixed_size)
		result = (int)HL_SYS(SYS_ftruncate, hl_held_descriptor(HL_HELD_RECORD), text.length);
	return result;
}

static int write_file(const struct hl_record *record)
{
	if (!hl_held_is_writable(HL_HELD_RECORD))
		return write_by_name(record);
	int result = write_held(record);
	/* The held file may have been rotated. */
	bool lacks_name = record->complete && !hl_file_id_equal(hl_file_id_at(hl_place.record), file.held);
	return (result < 0 || lacks_name) && write_by_name(record) == 0 ? 0 : result;
}

bool hl_record_file_hold(void)
{
	struct hl_record found;

	if (!hl_lock(&file.lock))
		return false;
	bool exists = file.was_written && !hl_reach_is_lost() &&
	              hl_record_read_owner(hl_place.record, &found) == 0 && hl_place_owns(&found);
	if (exists)
		file.held = hl_file_id_of(hl_held_keep(
			HL_HELD_RECORD, hl_sys_open(hl_place.record, O_RDWR | O_NONBLOCK | O_NOFOLLOW)));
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

int hl_record_file_write(const struct hl_record *record)
{
	int result = 0;

	if (hl_place.kind == HL_PLACE_NONE || (hl_place.kind == HL_PLACE_STREAM && !record->complete))
		return 0;
	if (!hl_lock(&file.lock))
		return -EDEADLK;
	if (!file.is_final) {
		result = hl_place.kind == HL_PLACE_STREAM ? write_in_place(record) : write_file(record);
		file.was_written |= result == 0;
		file.is_final = record->complete;
		file.last = *record;
	}
	hl_unlock(&file.lock);
	return result;
}

bool hl_record_file_remove(void)
{
	struct hl_record found;

	if (!hl_lock(&file.lock))
		return false;
	bool is_gone = !hl_reach_is_lost() && (hl_record_read_owner(hl_place.record, &found) < 0 ||
	                                       !hl_place_owns(&found) || hl_sys_unlink(hl_place.record) == 0);
	if (is_gone && hl_file_id_equal(hl_file_id_at(hl_place.record), file.held))
		is_gone = false; /* it could not even be read */
	if (is_gone)
		hl_held_release(HL_HELD_RECORD);
	file.is_final |= is_gone;
	hl_unlock(&file.lock);
	return is_gone;
}

void hl_record_file_reopen(void)
{
	HL_STORE(file.is_final, false);
}
