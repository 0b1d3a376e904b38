#include "store/process_info.h"

#include "base/allocator.h"
#include "base/clock.h"
#include "base/command.h"
#include "base/hidden.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/settings.h"
#include "common/sys/folder.h"
#include "common/sys/process.h"
#include "store/chunks.h"
#include "store/destination.h"

#include <string.h>

enum { MAX_SUPPRESSIONS_SIZE = 1 << 18 };

static struct hl_command_entry *command; /* never read back, since anyone may change the file */
static const char *suppressions;         /* a forked child has its parent's */

static void store_command(struct hl_command_line line)
{
	uint32_t flags = (line.is_title ? HL_COMMAND_TITLE : 0) | (line.is_cut ? HL_COMMAND_CUT : 0);
	uint64_t checksum = hl_command_checksum(line.arguments, line.size, flags);

	memset(mempcpy(command->arguments, line.arguments, line.size), 0, line.capacity - line.size);
	*command = (struct hl_command_entry){ checksum, (uint32_t)line.size, flags };
}

bool hl_process_info_update_command(void)
{
	if (!command || !hl_command_has_changed() || !hl_try_lock(&hl_storage_lock))
		return false;
	store_command(hl_command_read());
	hl_unlock(&hl_storage_lock);
	return true;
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

void hl_process_info_store(struct hl_profile_header *header)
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
	                (hl_storage.is_mapped ? 0 : HL_FLAG_UNMAPPED);
	header->machine = __ehdr_start.e_machine;
	header->stack_depth = (uint32_t)HL_SETTING(STACK_DEPTH);
	header->host = hl_strings_add(self->host);
	header->job = hl_strings_add(self->job.id);
	header->boot_id = hl_strings_add(boot_id);
	header->executable = hl_strings_add(hl_hidden_path(hl_program.executable));
	header->allocator = hl_strings_add(hl_hidden_path(hl_allocator.object->l_name));
	if (!HL_SETTING(INFO_HIDDEN)) {
		struct hl_command_line line = hl_command_read();
		command = hl_chunk_add_full(HL_CHUNK_COMMAND, 1, 1,
		                            (uint32_t)(sizeof *command + line.capacity));
		if (command)
			store_command(line);
	}
	header->settings = store_settings();
	header->suppressions = suppressions ? hl_strings_add(suppressions) : 0;
}

void hl_process_info_store_suppressions(const char *text)
{
	size_t size = strnlen(text, MAX_SUPPRESSIONS_SIZE) + 1;
	char *copy = size <= MAX_SUPPRESSIONS_SIZE ? hl_memory_map(size) : NULL;

	if (!copy || !hl_lock(&hl_storage_lock))
		return;
	suppressions = memcpy(copy, text, size);
	HL_PUBLISH(hl_header->suppressions, hl_strings_add(suppressions));
	hl_unlock(&hl_storage_lock);
}

void hl_process_info_count_descendants(void)
{
	static HL_LARGE_BSS char path[PATH_MAX];
	uint32_t count = 0, tag;

	if (!hl_destination.is_root || hl_destination.kind != HL_DESTINATION_NAMED ||
	    hl_destination.self.job.rank >= 0)
		return;
	struct hl_listing listing = hl_listing_open(hl_destination_procs_folder(path).data);
	for (const char *name; (name = hl_listing_next(&listing));)
		count += hl_ends_with(name, HL_PROFILE_SUFFIX) && hl_name_tag(name, &tag) &&
		         tag == (uint32_t)hl_destination.run.id;
	hl_listing_close(&listing);
	if (listing.fd >= 0)
		hl_header->descendants = count;
}
