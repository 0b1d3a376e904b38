#include "store/profile_file.h"

#include "base/allocator.h"
#include "base/clock.h"
#include "base/hidden.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/settings.h"
#include "common/sys/large_bss.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "store/command_chunk.h"
#include "store/destination.h"

#include <string.h>

enum { TIME_PER_SAVING_TIME = 64, MIN_SAVE_INTERVAL_NS = 100000000, MAX_SUPPRESSIONS_SIZE = 1 << 18 };

static struct profile {
	bool exists;
	unsigned command_saves;
	uint64_t due_ns, saved_peak_bytes;
} profile;

static const char *suppressions; /* a forked child has its parent's */

void hl_profile_reset(void)
{
	profile = (struct profile){ 0 };
	hl_chunks_reset();
	hl_command_chunk_reset();
}

bool hl_profile_exists(void)
{
	return profile.exists;
}

bool hl_profile_needs_saving(void)
{
	return profile.exists && !hl_storage_is_mapped() && hl_destination.kind != HL_DESTINATION_NONE;
}

static uint32_t store_settings(void)
{
	static HL_LARGE_BSS char lines[HL_OPTION_COUNT * 56 + 2 * HL_MAX_TEXT_VALUE];
	struct hl_strbuf text = HL_TEXT(lines);

	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		const struct hl_option *option = &hl_options[id];
		uint64_t usual;
		if (!hl_option_is_text(option) && hl_option_parse(option, option->fallback, &usual) &&
		    hl_settings.values[id] != usual)
			hl_strbuf_format(&text, "%s=%lu\n", option->key, hl_settings.values[id]);
	}
	if (HL_SETTING(FILTER_RANKS))
		hl_strbuf_format(&text, "filter:ranks=%s\n", HL_SETTING_TEXT(FILTER_RANKS));
	if (HL_SETTING(FILTER_EXE) && !HL_SETTING(INFO_HIDDEN))
		hl_strbuf_format(&text, "filter:exe=%s\n", HL_SETTING_TEXT(FILTER_EXE));
	return hl_strings_add(lines);
}

static void describe_process(struct hl_profile_header *header)
{
	const struct hl_identity *self = &hl_destination.self;
	static char boot_id[HL_BOOT_ID_SIZE]; /* a forked child has its parent's */

	if (!*boot_id && !HL_SETTING(INFO_HIDDEN))
		hl_process_boot_id(boot_id);
	header->version = HL_PROFILE_VERSION;
	header->run_id = hl_destination.run.id;
	/* In this order, a pause between the two cannot put the start before the parent's fork. */
	uint64_t elapsed_ns = hl_clock_ns();
	HL_NOTE(start_unix_ns, hl_unix_time_ns() - elapsed_ns);
	header->start_ticks = self->start_ticks;
	header->pid = self->pid;
	header->pid_namespace = hl_process_pid_namespace();
	header->parent_pid = (int32_t)HL_SYS(SYS_getppid);
	header->rank = self->job.rank;
	header->rank_count = self->job.rank_count;
	header->flags = (hl_destination.is_root ? HL_FLAG_ROOT : 0) |
	                (hl_destination.is_forked ? HL_FLAG_FORKED : 0) |
	                (hl_destination.run.flags & HL_RUN_ROOT_LEFT_OUT ? HL_FLAG_ROOT_LEFT_OUT : 0) |
	                (hl_storage_is_mapped() ? 0 : HL_FLAG_UNMAPPED);
	header->machine = __ehdr_start.e_machine;
	header->stack_depth = (uint32_t)HL_SETTING(STACK_DEPTH);
	header->host = hl_strings_add(self->host);
	header->job = hl_strings_add(self->job.id);
	header->boot_id = hl_strings_add(boot_id);
	header->executable = hl_strings_add(hl_hidden_path(hl_program.executable));
	header->allocator = hl_strings_add(hl_hidden_path(hl_allocator.object->l_name));
	hl_command_chunk_add();
	header->settings = store_settings();
	header->suppressions = suppressions ? hl_strings_add(suppressions) : 0;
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
	if (hl_storage_is_mapped())
		before_mapped_store();
	hl_chunks_begin(first);
	describe_process(hl_header);
	profile.exists = true;
	return 0;
}

void hl_profile_embed_suppressions(const char *text)
{
	size_t size = strnlen(text, MAX_SUPPRESSIONS_SIZE) + 1;
	char *copy = size <= MAX_SUPPRESSIONS_SIZE ? hl_memory_map(size) : NULL;

	if (!copy || !hl_lock(&hl_storage_lock))
		return;
	suppressions = memcpy(copy, text, size);
	HL_PUBLISH(hl_header->suppressions, hl_strings_add(suppressions));
	hl_unlock(&hl_storage_lock);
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
	       (peak_bytes - profile.saved_peak_bytes >= hl_storage_size() && save() == 0);
}

void hl_profile_follow_command(void)
{
	/* A secret is wiped at the start, and must leave the disk. A title may change with each request. */
	enum { MOST_SAVES = 4 };

	if (hl_command_chunk_update() && hl_profile_needs_saving() &&
	    HL_LOAD(profile.command_saves) < MOST_SAVES) {
		__atomic_fetch_add(&profile.command_saves, 1, __ATOMIC_RELAXED);
		save();
	}
}

int hl_profile_close(enum hl_state state)
{
	hl_header_check();
	hl_command_chunk_update();
	HL_PUBLISH(hl_header->state, state);
	if (!profile.exists)
		return 0;
	if (!hl_storage_is_mapped())
		return save();
	/* A mapping goes on working when the process may no longer look at its file. */
	int result = hl_storage_check_file();
	if (result == -ENOENT && hl_lock(&hl_storage_lock)) {
		result = hl_storage_restore() < 0 ? -ENOENT : 0;
		hl_unlock(&hl_storage_lock);
	}
	return result == -ENOENT || result == -ESTALE ? result : 0;
}
