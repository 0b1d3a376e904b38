#include "report/input/find.h"

#include "common/format/pool.h"
#include "common/options/lists.h"
#include "common/run/names.h"
#include "report/input/descendants.h"
#include "report/input/folder.h"
#include "report/util/path.h"

#include <string.h>

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Whether the processes from `start` on show that a filter kept the run's first process from writing. */
static bool first_was_left_out(const struct hl_run *run, size_t start)
{
	for (size_t i = start; i < run->processes.count; i++) {
		const struct hl_profile_info *facts = &run->processes.items[i].profile;
		bool lacks_rank_0 = facts->rank_filter && !hl_ranks_include(facts->rank_filter, 0);
		if (!lacks_rank_0 && !(facts->flags & HL_FLAG_ROOT_LEFT_OUT))
			return false;
	}
	return true;
}

/* Adds a file's process and its descendants. True if it added any, or the file was an input already. */
static bool add_run(struct hl_run *run, const char *path, enum hl_input_source source)
{
	bool named = source == HL_INPUT_NAMED;
	struct hl_process process;
	struct hl_error error;
	enum hl_input_result result = hl_input_read(run, path, source, &process, &error);
	char *target = source == HL_INPUT_AMONG_RECORDS ? hl_copy(path) : hl_path_follow(path);
	char *procs = hl_input_beside(target, HL_PROCS_SUFFIX),
	     *pool = hl_input_beside(target, HL_POOL_SUFFIX);
	size_t before = run->processes.count;

	if (named)
		hl_run_add_input(run, target);
	if (result == HL_INPUT_READ) {
		process.is_named_alone = hl_descendants_identify(run, &process) && named;
		HL_PUSH(run->processes, process);
		if (source != HL_INPUT_AMONG_RECORDS)
			hl_descendants_add_pool(run, pool, before);
		if (source != HL_INPUT_AMONG_RECORDS && is_folder(procs))
			hl_descendants_add_folder(run, procs, before);
	} else if (result == HL_INPUT_ABSENT && named && is_folder(procs)) {
		hl_descendants_add_folder(run, procs, HL_NO_ROOT);
	}
	if (result == HL_INPUT_ABSENT && run->processes.count > before) {
		if (!first_was_left_out(run, before))
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_FIRST_MISSING, path, procs);
	} else if (named ? hl_input_failed(result) : hl_is_failure_in_folder(result, path)) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
	}
	free(pool);
	free(procs);
	free(target);
	return result == HL_INPUT_SEEN || run->processes.count > before;
}

/* Whether a rotated file may show an earlier state of `known`. A record has no start time to tell by. */
static bool may_repeat(const struct hl_process *rotated, const struct hl_process *known)
{
	bool may_have_gone_on = !rotated->record.complete && !(rotated->profile.path && known->profile.path);

	return hl_process_same_pid(rotated, known) && (may_have_gone_on || hl_same_image(rotated, known));
}

/* As add_run, but drops a process that the run has from its current files. */
static bool add_rotated(struct hl_run *run, const char *path)
{
	size_t before = run->processes.count;
	bool found = add_run(run, path, HL_INPUT_IN_FOLDER);

	for (size_t i = 0; i < before && run->processes.count == before + 1; i++) {
		if (!may_repeat(&run->processes.items[before], &run->processes.items[i]))
			continue;
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_ROTATED_UNUSED, path,
		            run->processes.items[i].record.pid);
		hl_process_free(&run->processes.items[--run->processes.count]);
	}
	return found;
}

/* Returns false if nothing in the folder is heapline's. */
static bool add_folder(struct hl_run *run, const char *folder)
{
	struct hl_folder listing = hl_folder_list(run, folder);
	bool found = false;

	for (size_t i = 0; i < listing.count; i++) {
		if (listing.items[i].kind == HL_ENTRY_PROCS)
			found |= hl_descendants_add_folder(run, listing.items[i].path, HL_NO_ROOT);
		else if (listing.items[i].kind >= HL_ENTRY_ROTATED_PROFILE)
			found |= add_rotated(run, listing.items[i].path);
		else
			found |= add_run(run, listing.items[i].path, listing.source);
	}
	hl_folder_free(&listing);
	return found;
}

static void add_named_folder(struct hl_run *run, const char *path)
{
	size_t errors = hl_diagnostics_count(&run->diagnostics, HL_SEVERITY_ERROR);
	char *folder = hl_copy(path);

	for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
		folder[--length] = '\0';
	bool found = hl_ends_with(folder, HL_PROCS_SUFFIX)
	                     ? hl_descendants_add_folder(run, folder, HL_NO_ROOT)
	                     : add_folder(run, folder);
	if (!found && hl_diagnostics_count(&run->diagnostics, HL_SEVERITY_ERROR) == errors)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_EMPTY_FOLDER, folder);
	free(folder);
}

void hl_find_processes(struct hl_run *run, const char *path)
{
	if (is_folder(path))
		add_named_folder(run, path);
	else
		add_run(run, path, HL_INPUT_NAMED);
	hl_run_drop_repeated(run);
}
