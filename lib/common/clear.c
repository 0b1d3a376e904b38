#include "common/clear.h"

#include "common/bulky.h"
#include "common/exports.h"
#include "common/files.h"
#include "common/folder.h"
#include "common/process.h"
#include "common/sys.h"
#include "common/trace.h"

#include <string.h>

struct sweep {
	const struct hl_run *run;
	const struct hl_identity *self;
	bool other_tags;   /* remove the files of runs with another tag */
	bool own_tag;      /* remove those with this run's tag, whatever they hold */
	bool repeated;     /* this rank ran before under the same tag */
	uint64_t ended_ns; /* when that run of it exited; 0 if it did not */
};

static uint64_t modified_ns(const char *path)
{
	struct stat status;

	hl_sys_stat(path, &status);
	return hl_nanoseconds(status.st_mtim);
}

void hl_clear_companions(const char *record)
{
	static HL_BULKY char trace[PATH_MAX];
	struct hl_text text = HL_TEXT(trace);

	hl_name_beside(&text, record, HL_TRACE_SUFFIX);
	hl_trace_file_remove(trace);
	hl_exports_remove(record);
}

static void remove_process(const char *record_path, const struct hl_record *record)
{
	static HL_BULKY char profile[PATH_MAX], draft[PATH_MAX];
	struct hl_text profile_text = HL_TEXT(profile);

	hl_name_beside(&profile_text, record_path, HL_PROFILE_SUFFIX);
	hl_clear_companions(record_path);
	/* In this order, a kill in between leaves a profile, which is whole by itself. */
	if (record)
		hl_sys_unlink(record_path);
	hl_profile_remove(profile);
	if (!record)
		return;
	const char *const drafted[] = { record_path, profile };
	for (int i = 0; i < 2; i++) {
		struct hl_text draft_text = HL_TEXT(draft);
		hl_draft_name(&draft_text, drafted[i], record->pid);
		hl_sys_unlink(draft);
	}
}

/* Where launches share a tag, a file is the earlier launch's if its process ended before this one began. */
static bool is_from_earlier_launch(const struct sweep *sweep, const char *path,
                                   const struct hl_record *record)
{
	if (!sweep->repeated)
		return false;
	if (record->rank == sweep->self->job.rank)
		return true;
	if (sweep->run->flags & HL_RUN_UNIQUE_TAG)
		return false;

	uint64_t written_ns = modified_ns(path);
	if (record->complete)
		return written_ns < sweep->run->start_unix_ns;
	if (strcmp(record->host, sweep->self->host) == 0)
		return HL_SYS(SYS_kill, record->pid, 0) == -ESRCH;
	return written_ns <= sweep->ended_ns;
}

static void sweep_file(const struct sweep *sweep, char *path)
{
	struct hl_record record;
	uint32_t tag;

	if (!hl_name_tag(path, &tag))
		return;
	bool is_draft = hl_ends_with(path, HL_DRAFT_SUFFIX);
	if (is_draft) {
		char *end_of_name = path + strlen(path) - strlen(".01234567" HL_DRAFT_SUFFIX);
		*end_of_name = '\0';
		bool tagged = hl_name_tag(path, &tag);
		*end_of_name = '.';
		if (!tagged)
			return;
	}
	bool stale = tag == (uint32_t)sweep->run->id ? sweep->own_tag : sweep->other_tags;
	if (hl_ends_with(path, ".csv")) {
		if ((stale || sweep->repeated) && hl_record_read_owner(path, &record) == 0 &&
		    (stale || is_from_earlier_launch(sweep, path, &record)))
			remove_process(path, &record);
	} else if (stale && is_draft) {
		hl_sys_unlink(path);
	} else if (stale && (hl_ends_with(path, HL_PROFILE_SUFFIX) || hl_ends_with(path, HL_PARKED_SUFFIX))) {
		hl_profile_remove(path);
	} else if (stale && hl_ends_with(path, HL_TRACE_SUFFIX)) {
		hl_trace_file_remove(path);
	}
}

static void sweep_entry(int folder, const char *name, void *sweep)
{
	static HL_BULKY char path[PATH_MAX];
	struct hl_text file = HL_TEXT(path);

	(void)folder;
	hl_run_procs_folder(((const struct sweep *)sweep)->run, &file);
	hl_text_format(&file, "/%s", name);
	if (!file.cut)
		sweep_file(sweep, path);
}

static void sweep_procs_folder(struct sweep *sweep)
{
	static HL_BULKY char path[PATH_MAX];
	struct hl_text folder = HL_TEXT(path);

	hl_run_procs_folder(sweep->run, &folder);
	if (hl_folder_list(path, sweep_entry, sweep) == 0)
		HL_SYS(SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}

void hl_clear_earlier_run(const struct hl_run *run, const struct hl_identity *self)
{
	static HL_BULKY char own_path[PATH_MAX];
	struct hl_text own_text = HL_TEXT(own_path);
	struct hl_record earlier;

	if (!*run->name || run->flags & HL_RUN_STREAM)
		return;
	hl_run_root_record(run, &own_text);
	bool ran_before = hl_record_read_owner(own_path, &earlier) == 0;
	bool owns_name = !(run->flags & HL_RUN_ROOT_IS_RANK);
	struct sweep sweep = {
		.run = run,
		.self = self,
		.other_tags = owns_name,
		.own_tag = owns_name && self->job.rank != 0,
		.repeated = ran_before && earlier.rank == self->job.rank &&
		            strcmp(earlier.job, self->job.id) == 0,
		.ended_ns = ran_before && earlier.complete ? modified_ns(own_path) : 0,
	};

	remove_process(own_path, ran_before ? &earlier : NULL);
	/* Rank 0 would take its old record for a sign that it is the first of a new launch. */
	if (!owns_name && hl_record_read_owner(run->name, &earlier) == 0 &&
	    is_from_earlier_launch(&sweep, run->name, &earlier))
		remove_process(run->name, &earlier);
	if (owns_name || sweep.repeated)
		sweep_procs_folder(&sweep);
}
