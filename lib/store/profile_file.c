#include "store/profile_file.h"

#include "base/clock.h"
#include "store/destination.h"
#include "store/process_info.h"
#include "store/storage_save.h"

#include <string.h>

enum { TIME_PER_SAVING_TIME = 64, MIN_SAVE_INTERVAL_NS = 100000000 };

static struct profile {
	bool exists;
	unsigned command_saves;
	uint64_t due_ns, saved_peak_bytes;
} profile;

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

static int save(void)
{
	uint64_t start_ns = hl_clock_ns();

	if (!hl_lock(&hl_storage_lock))
		return -EDEADLK;
	hl_header_check();
	hl_note_flag(HL_FLAG_UNMAPPED);
	if (hl_header->state == HL_STATE_STARTED)
		hl_header->elapsed_ns = start_ns;
	int result = hl_storage_save();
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
	int result = hl_storage_check_file();
	if (result == -ENOENT && hl_lock(&hl_storage_lock)) {
		result = hl_storage_restore() < 0 ? -ENOENT : 0;
		hl_unlock(&hl_storage_lock);
	}
	return result == -ENOENT || result == -ESTALE ? result : 0;
}
