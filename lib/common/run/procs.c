#include "common/run/procs.h"

#include "common/format/pool.h"
#include "common/format/profile.h"
#include "common/format/trace.h"
#include "common/run/earlier.h"
#include "common/run/exports.h"
#include "common/run/files.h"
#include "common/run/names.h"
#include "common/sys/folder.h"

#include <string.h>

#define LAUNCH_SUFFIX ".launch"

static HL_LARGE_BSS char path[PATH_MAX], other_path[PATH_MAX];

void hl_companions_remove(const char *record)
{
	hl_file_remove(hl_path_beside(other_path, record, HL_TRACE_SUFFIX), HL_TRACE_MAGIC);
	hl_exports_move(record, NULL);
}

static void remove_draft(const char *record, const char *suffix, int pid)
{
	struct hl_strbuf text = HL_TEXT(other_path);

	if (suffix)
		hl_name_beside(&text, record, suffix);
	hl_draft_name(&text, suffix ? "" : record, pid);
	hl_sys_unlink(other_path);
}

void hl_process_files_remove(const char *record)
{
	struct hl_record owner;

	hl_companions_remove(record);
	/* In this order, a kill in between leaves a profile, which can be read without its record. */
	if (hl_record_read_owner(record, &owner) == 0) {
		hl_sys_unlink(record);
		if (!owner.complete) {
			remove_draft(record, NULL, owner.pid);
			remove_draft(record, HL_PROFILE_SUFFIX, owner.pid);
		}
	}
	hl_file_remove(hl_path_beside(other_path, record, HL_PROFILE_SUFFIX), HL_PROFILE_MAGIC);
	hl_file_remove(hl_path_beside(other_path, record, HL_POOL_SUFFIX), HL_POOL_MAGIC);
}

static char *entry_path(char buffer[PATH_MAX], const char *name, const char *entry)
{
	struct hl_strbuf text = hl_strbuf_in(buffer, PATH_MAX);

	hl_name_beside(&text, name, HL_PROCS_SUFFIX);
	if (entry)
		hl_strbuf_format(&text, "/%s", entry);
	return buffer;
}

/* A draft's name is that of its file, a pid and a suffix. */
static bool tag_of_entry(const char *entry, uint32_t *tag)
{
	char file[NAME_MAX + 1];
	struct hl_strbuf text = HL_TEXT(file);

	if (!hl_name_tag(entry, tag))
		return false;
	if (!hl_ends_with(entry, HL_DRAFT_SUFFIX))
		return true;
	hl_strbuf_add_bytes(&text, entry, strlen(entry) - strlen(".01234567" HL_DRAFT_SUFFIX));
	return hl_name_tag(file, tag);
}

static struct hl_listing list_procs(const char *name)
{
	return hl_listing_open(entry_path(path, name, NULL));
}

int hl_procs_tags(const char *name, uint32_t *tags, int capacity)
{
	struct hl_listing listing = list_procs(name);
	int count = 0;
	uint32_t tag;

	for (const char *entry; count < capacity && (entry = hl_listing_next(&listing));) {
		bool is_new = tag_of_entry(entry, &tag);
		for (int i = 0; is_new && i < count; i++)
			is_new = tags[i] != tag;
		if (is_new)
			tags[count++] = tag;
	}
	hl_listing_close(&listing);
	return count;
}

static bool has_tag(const struct hl_procs *procs, const char *entry)
{
	uint32_t tag;

	return tag_of_entry(entry, &tag) && (procs->any_tag || tag == procs->tag);
}

/* Reads the process of a folder entry, if `procs` selects it. Leaves its record's name in `path`. */
static bool read_process(const struct hl_procs *procs, const char *entry, struct hl_saved_process *process)
{
	return has_tag(procs, entry) &&
	       hl_saved_process_read_entry(process, entry_path(path, procs->name, entry)) &&
	       (!procs->includes || procs->includes(process));
}

struct hl_survey hl_procs_survey(const struct hl_procs *procs)
{
	struct hl_listing listing = list_procs(procs->name);
	struct hl_survey survey = { 0 };
	struct hl_saved_process process;
	int highest_rank = -1;
	uint64_t highest_ended_ns = 0, lower_ended_ns = 0; /* the last end in that rank, and in lower ones */

	for (const char *entry; (entry = hl_listing_next(&listing));) {
		if (!read_process(procs, entry, &process))
			continue;
		survey.liveness = HL_MAX(survey.liveness, process.liveness);
		if (!survey.count++ || process.began_ns > survey.last.began_ns)
			survey.last = process;
		if (process.owner.rank > highest_rank) {
			highest_rank = process.owner.rank;
			lower_ended_ns = HL_MAX(lower_ended_ns, highest_ended_ns);
		}
		uint64_t *ended_ns = process.owner.rank == highest_rank ? &highest_ended_ns : &lower_ended_ns;
		*ended_ns = HL_MAX(*ended_ns, process.written_ns);
	}
	hl_listing_close(&listing);
	survey.last_is_alone = survey.count && survey.last.owner.rank == highest_rank &&
	                       survey.last.began_ns > lower_ended_ns;
	return survey;
}

static void remove_entry(const struct hl_procs *procs, const char *entry)
{
	struct hl_saved_process process;
	struct hl_record owner;

	if (procs->includes && !hl_ends_with(entry, HL_MARK_SUFFIX)) {
		if (read_process(procs, entry, &process))
			hl_process_files_remove(path);
		return;
	}
	if (!has_tag(procs, entry))
		return;
	entry_path(path, procs->name, entry);
	if (hl_ends_with(entry, HL_PROFILE_SUFFIX) || hl_ends_with(entry, HL_PARKED_SUFFIX))
		hl_file_remove(path, HL_PROFILE_MAGIC);
	else if (hl_ends_with(entry, HL_TRACE_SUFFIX))
		hl_file_remove(path, HL_TRACE_MAGIC);
	else if (hl_ends_with(entry, HL_POOL_SUFFIX))
		hl_file_remove(path, HL_POOL_MAGIC);
	else if (hl_ends_with(entry, HL_DRAFT_SUFFIX) || hl_ends_with(entry, LAUNCH_SUFFIX) ||
	         hl_ends_with(entry, HL_MARK_SUFFIX) ||
	         (hl_ends_with(entry, ".csv") && hl_record_read_owner(path, &owner) == 0))
		hl_sys_unlink(path);
}

static void remove_folder_if_empty(const char *name)
{
	HL_SYS(SYS_unlinkat, AT_FDCWD, entry_path(path, name, NULL), AT_REMOVEDIR);
}

/* A draft stays, since its writer may be about to rename it. */
static int move_entry(const struct hl_procs *procs, const char *entry, const char *to)
{
	struct hl_saved_process process;

	if (read_process(procs, entry, &process))
		return hl_earlier_move_process(path, entry_path(other_path, to, hl_path_name(path)));
	if (!procs->includes && has_tag(procs, entry) && *entry == '.' &&
	    !hl_ends_with(entry, HL_DRAFT_SUFFIX)) /* a mark, or what is parked during exec */
		return hl_file_move(entry_path(path, procs->name, entry), entry_path(other_path, to, entry));
	return 0;
}

int hl_procs_move(const struct hl_procs *procs, const char *to)
{
	struct hl_listing listing = list_procs(procs->name);
	int error = 0, result;

	for (const char *entry; (entry = hl_listing_next(&listing));) {
		if (!to)
			remove_entry(procs, entry);
		else if ((result = move_entry(procs, entry, to)) < 0)
			error = result;
	}
	hl_listing_close(&listing);
	if (listing.fd >= 0)
		remove_folder_if_empty(procs->name);
	return error;
}

static char *mark_path(const char *name, const struct hl_record *rank_0, uint32_t tag)
{
	char entry[32];

	HL_SNPRINTF(entry, ".%08x.%08x" LAUNCH_SUFFIX, hl_name_tag_of_root(rank_0->host, rank_0->pid), tag);
	return entry_path(path, name, entry);
}

void hl_procs_mark_launch(const char *name, const struct hl_record *rank_0, uint32_t tag)
{
	hl_sys_close(hl_file_create(mark_path(name, rank_0, tag), O_WRONLY));
}

void hl_procs_unmark_launch(const char *name, const struct hl_record *rank_0, uint32_t tag)
{
	if (hl_sys_unlink(mark_path(name, rank_0, tag)) == 0)
		remove_folder_if_empty(name);
}

bool hl_procs_is_launch_of(const char *name, const struct hl_record *rank_0, uint32_t tag)
{
	return hl_sys_exists(mark_path(name, rank_0, tag));
}
