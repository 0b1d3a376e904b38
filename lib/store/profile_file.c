#include "store/profile_file.h"

#include "base/clock.h"
#include "base/sandbox/held_files.h"
#include "common/run/files.h"
#include "store/destination.h"
#include "store/process_info.h"

#include <string.h>

enum { TIME_PER_SAVING_TIME = 64, MIN_SAVE_INTERVAL_NS = 100000000 };

static struct profile {
	bool exists;
	unsigned command_saves;
	uint64_t due_ns, saved_peak_bytes;
} profile;

static HL_LARGE_BSS struct hl_draft draft;

void hl_profile_reset(void)
{
	profile = (struct profile){ 0 };
	hl_chunks_reset();
}

bool hl_profile_exists(void)
{
	return profile.exists;
}

bool hl_profile_needs_saving(void)
{
	return profile.exists && !hl_storage.is_mapped && hl_destination.kind != HL_DESTINATION_NONE;
}

int hl_profile_create(void (*before_mapped_store)(void))
{
	struct hl_storage_extent first;
	int result;

	if (hl_destination.is_root && hl_destination.clear_error)
		return hl_destination.clear_error;
	if (hl_destination.is_root && hl_destination_has_rival())
		return -ESTALE;
	do
		result = hl_storage_create(&first);
	while (result == -EEXIST && hl_destination_try_next_name());
	if (result < 0)
		return result;
	if (hl_storage.is_mapped)
		before_mapped_store();
	hl_chunks_begin(first);
	hl_process_info_store(hl_header);
	profile.exists = true;
	return 0;
}

static int check_path(void)
{
	struct stat status;
	int result = hl_storage.is_lost            ? -EBADMSG
	             : hl_storage_is_unreachable() ? -EXDEV
	                                           : hl_sys_stat(hl_destination.profile, &status);

	if (result < 0 || hl_file_id_equal(hl_file_id_in(&status), hl_storage.file))
		return result;
	/* logrotate leaves an empty file. */
	return S_ISREG(status.st_mode) && !status.st_size ? -ENOENT : -ESTALE;
}

int hl_profile_check_name(void)
{
	int result = check_path();

	if (result != -ENOENT && result != -ESTALE)
		return result;
	hl_destination_follow();
	return check_path();
}

static int write_out(const char *path, enum hl_publish how, struct hl_file_id *file)
{
	if (hl_destination_is_unreachable())
		return -EXDEV;
	int result = hl_draft_open(&draft, path);

	for (unsigned i = 0; i < hl_storage.extent_count && result == 0; i++)
		result = hl_sys_write_all(draft.fd, hl_storage.extents[i].bytes, hl_storage.extents[i].size);
	struct hl_file_id written = hl_file_id_of(draft.fd);
	result = hl_draft_close(&draft, result, path, how);
	if (result == 0)
		*file = written;
	return result;
}

/* The header comes last, since it says how much of the file is in use. */
static int write_in_place(void)
{
	uint64_t offset = hl_storage.size;
	int result = 0;

	for (unsigned i = hl_storage.extent_count; i-- > 0 && result == 0;) {
		offset -= hl_storage.extents[i].size;
		result = hl_held_write(HL_HELD_PROFILE, offset, hl_storage.extents[i].bytes,
		                       hl_storage.extents[i].size);
	}
	return result;
}

/* As hl_profile_check_name, but writes a new file where that gives -ENOENT. The storage is then unmapped.
 * Holds hl_storage_lock. */
static int restore(void)
{
	int result = hl_profile_check_name();

	if (result != -ENOENT)
		return result;
	hl_destination_hold();
	if (!hl_destination_has_rival()) { /* a newer run may have removed the file */
		result = write_out(hl_destination.profile, HL_REPLACE, &hl_storage.file);
		if (result == 0) {
			HL_PUBLISH(hl_storage.is_mapped, false);
			hl_held_release(HL_HELD_PROFILE);
		}
	}
	hl_destination_release();
	return result;
}

static int update_file(void)
{
	if (!hl_storage.file.inode)
		return write_out(hl_destination.profile, HL_ONLY_IF_NEW, &hl_storage.file);
	int result = hl_profile_check_name();
	if (result == -ENOENT && (result = restore()) == 0)
		return 0;
	if (!hl_storage.is_lost && hl_held_is_writable(HL_HELD_PROFILE))
		return write_in_place();
	if (result == 0) /* the program may have written over it */
		result = hl_profile_check(hl_destination.profile);
	return result < 0 ? result : write_out(hl_destination.profile, HL_REPLACE, &hl_storage.file);
}

/* Brings the file of unmapped storage up to date. Holds hl_storage_lock. */
static int write_storage(void)
{
	if (hl_storage.is_mapped)
		return 0;
	if (hl_storage.file.inode && hl_held_is_writable(HL_HELD_PROFILE))
		return update_file();
	hl_destination_hold();
	int result = update_file();
	hl_destination_release();
	return result;
}

void hl_profile_save_now(void)
{
	if (hl_profile_needs_saving() && hl_lock(&hl_storage_lock)) {
		write_storage();
		hl_unlock(&hl_storage_lock);
	}
}

int hl_profile_save_copy(const char *path)
{
	struct hl_file_id copy;

	return hl_storage.is_lost ? -EBADMSG : write_out(path, HL_ONLY_IF_NEW, &copy);
}

/* Also sets when the next save is due. */
static int save(void)
{
	uint64_t start_ns = hl_clock_ns();

	if (!hl_lock(&hl_storage_lock))
		return -EDEADLK;
	hl_header_check();
	hl_note_flag(HL_FLAG_UNMAPPED);
	if (hl_header->state == HL_STATE_STARTED)
		hl_header->elapsed_ns = start_ns;
	int result = write_storage();
	uint64_t end_ns = hl_clock_ns(), pause_ns = (end_ns - start_ns) * TIME_PER_SAVING_TIME;
	HL_STORE(profile.due_ns, end_ns + HL_MAX(pause_ns, MIN_SAVE_INTERVAL_NS));
	profile.saved_peak_bytes = hl_header->peak_bytes;
	hl_unlock(&hl_storage_lock);
	return result;
}

int hl_profile_publish(void)
{
	uint64_t magic;
	int result = 0;

	memcpy(&magic, HL_PROFILE_MAGIC, sizeof magic);
	HL_PUBLISH(*(uint64_t *)hl_header, magic);
	if (hl_profile_needs_saving()) {
		do
			result = save();
		while (result == -EEXIST && hl_destination_try_next_name());
	}
	return result;
}

void hl_profile_save_if_due(uint64_t now_ns)
{
	if (hl_profile_needs_saving() && now_ns >= HL_LOAD(profile.due_ns) &&
	    __atomic_exchange_n(&profile.due_ns, now_ns + MIN_SAVE_INTERVAL_NS, __ATOMIC_RELAXED) <= now_ns)
		save();
}

bool hl_profile_save_for_growth(uint64_t peak_bytes)
{
	return !hl_profile_needs_saving() ||
	       (peak_bytes - profile.saved_peak_bytes >= hl_storage.size && save() == 0);
}

void hl_profile_follow_command(void)
{
	/* A program wipes a secret from its arguments at the start, and the secret must then leave the disk
	 * too. But a title may change with each request, so only the first few changes are saved at once. */
	enum { MOST_SAVES = 4 };

	if (profile.exists && hl_process_info_update_command() && hl_profile_needs_saving() &&
	    HL_LOAD(profile.command_saves) < MOST_SAVES) {
		__atomic_fetch_add(&profile.command_saves, 1, __ATOMIC_RELAXED);
		save();
	}
}

int hl_profile_close(enum hl_state state)
{
	hl_header_check();
	if (profile.exists)
		hl_process_info_update_command();
	HL_PUBLISH(hl_header->state, state);
	if (!profile.exists)
		return 0;
	if (!hl_storage.is_mapped)
		return save();
	/* Other errors do not count: the mapping goes on working when the process may no longer look at its
	 * file. */
	int result = hl_profile_check_name();
	if (result == -ENOENT && hl_lock(&hl_storage_lock)) {
		result = restore() < 0 ? -ENOENT : 0;
		hl_unlock(&hl_storage_lock);
	}
	return result == -ENOENT || result == -ESTALE ? result : 0;
}
