#include "report/input/pair.h"

#include "common/run/names.h"
#include "common/sys/sys.h"
#include "report/formats/exit_state.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/record/record.h"
#include "report/input/rotated.h"

static int parse_record(struct hl_input_file *file, struct hl_process *process, struct hl_error *error)
{
	struct hl_record *record = &process->record;
	int result = hl_record_parse(file->content, file->size, file->path, record, error);

	process->exit_state = HL_EXIT_EXITED;
	if (result < 0)
		return result;
	if (!record->complete)
		hl_attribute_take_record(file->path, record);
	if (!record->complete)
		process->exit_state = hl_exit_state_of_unfinished(&(struct hl_sighting){
			.host = record->host,
			.pid = record->pid,
			.boot_id = "",
			.seen_unix_ns = hl_nanoseconds(file->status.st_mtim),
		});
	return 0;
}

/* Whether it is the record that the launcher writes, which the library replaces as soon as it is loaded. */
static bool is_start_record(const struct hl_record *record)
{
	return !record->complete && !record->allocs && !record->peak_bytes && !record->elapsed_ns &&
	       record->vmhwm_bytes < 0;
}

/* When the record's process began, going by the time of the record's file. */
static uint64_t start_unix_ns(const struct hl_record *record, const struct hl_input_file *file)
{
	return hl_nanoseconds(file->status.st_mtim) - record->elapsed_ns;
}

/* A mapped profile has counted at least the allocations in any record of its process. One with fewer is
 * damaged, or of an earlier process with the same pid, or stopped growing, as on a full disk. It is used only
 * if it stopped growing. */
static bool fits_record(const struct hl_process *profiled, const struct hl_record *record,
                        const struct hl_input_file *file)
{
	if (profiled->profile.stale || profiled->exit_state == HL_EXIT_RUNNING ||
	    profiled->record.allocs >= record->allocs)
		return true;
	return !profiled->record.complete && hl_profile_began_at(profiled, start_unix_ns(record, file));
}

/* The profile's file is empty, as after logrotate. */
static void add_emptied_profile(struct hl_run *run, const char *path, const struct hl_input_file *file,
                                struct hl_process *process)
{
	if (!hl_rotated_find_profile(run, path, start_unix_ns(&process->record, file), process)) {
		if (is_start_record(&process->record))
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_NOT_BEGUN, path);
		else
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_EMPTIED, path);
	}
	process->emptied_profile = !process->profile.path;
}

static void add_profile_beside(struct hl_run *run, const struct hl_input_file *file,
                               struct hl_process *process)
{
	char *path = hl_input_beside(file->target, HL_PROFILE_SUFFIX);
	struct hl_process profiled;
	struct hl_error error;
	int result = hl_profile_read(path, &profiled, NULL, &error);

	if (result == -ENOENT || result == -ENAMETOOLONG) {
		/* Only for a named record: listing a folder for each of its records would take too long. */
		if (file->source == HL_INPUT_NAMED &&
		    hl_rotated_find_profile(run, path, start_unix_ns(&process->record, file), process))
			process->emptied_profile = !process->profile.path;
		free(path);
		return;
	}
	hl_run_add_input(run, path);
	if (result == -ENODATA) {
		add_emptied_profile(run, path, file, process);
	} else if (result < 0) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
		process->bad_profile = true;
	} else if (!hl_process_same_pid(process, &profiled)) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_OF_OTHER_PID, path, profiled.record.pid,
		            profiled.record.host, file->path);
		hl_process_free(&profiled);
	} else if (fits_record(&profiled, &process->record, file)) {
		hl_profile_apply(process, &profiled);
	} else {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_OF_OTHER_RUN, path, file->path);
		hl_process_free(&profiled);
	}
	free(path);
}

int hl_pair_from_record(struct hl_run *run, struct hl_input_file *record, struct hl_process *process,
                        struct hl_error *error)
{
	bool is_regular = S_ISREG(record->status.st_mode);
	int result = parse_record(record, process, error);

	/* The process may have exited in order between the reading of its record and the look at /proc. */
	if (result == 0 && process->exit_state == HL_EXIT_KILLED && is_regular &&
	    hl_input_read_regular(record))
		result = parse_record(record, process, error);
	if (result < 0)
		return result;
	process->record_path = hl_copy(record->path);
	if (is_regular && record->source != HL_INPUT_AMONG_RECORDS)
		add_profile_beside(run, record, process);
	if (is_regular && !process->profile.path)
		hl_attribute_take_extras(record->path, process);
	process->never_seen = !process->profile.path && is_start_record(&process->record);
	/* Without the library, an orderly exit would have left the same record. */
	if (process->never_seen && process->exit_state == HL_EXIT_KILLED)
		process->exit_state = HL_EXIT_UNKNOWN;
	return 0;
}

/* The user asked for the profile, so a record that is missing or does not fit is no fault. */
static bool add_record_beside(struct hl_run *run, struct hl_process *profiled, const char *suffix)
{
	char *path = hl_input_beside(profiled->profile.path, suffix);
	struct hl_input_file file = { .path = path };
	struct hl_process process = { 0 };
	struct hl_error ignored;

	if (!hl_input_read_regular(&file) || parse_record(&file, &process, &ignored) < 0 ||
	    !hl_process_same_pid(&process, profiled) || !fits_record(profiled, &process.record, &file)) {
		free(path);
		return false;
	}
	hl_run_add_input(run, path);
	process.record_path = path;
	hl_profile_apply(&process, profiled);
	*profiled = process;
	return true;
}

int hl_pair_from_profile(struct hl_run *run, const struct hl_input_file *profile, struct hl_process *process,
                         struct hl_error *error)
{
	if (!S_ISREG(profile->status.st_mode))
		return HL_FAIL(error, -ESPIPE, "%s is a profile, which must be a regular file",
		               profile->path);
	int result = hl_profile_read(profile->target, process, NULL, error);
	if (result == 0 && !add_record_beside(run, process, ".csv"))
		add_record_beside(run, process, "");
	return result;
}

/* Of the rotated records, the newest is that of the last process that had the name. */
static bool read_rotated_record(struct hl_run *run, const struct hl_input_file *original,
                                struct hl_process *process)
{
	struct hl_folder_files rotated = hl_rotated_list(original->target);
	char *path = rotated.count ? hl_copy(rotated.items[0].path) : NULL;
	struct hl_input_file file = { .path = path, .target = original->target, .source = original->source };
	struct hl_error ignored;

	hl_folder_files_free(&rotated);
	if (!path || !hl_input_read_regular(&file) || parse_record(&file, process, &ignored) < 0 ||
	    !hl_run_add_input(run, path)) {
		*process = (struct hl_process){ 0 };
		free(path);
		return false;
	}
	HL_DIAGNOSE(&run->diagnostics, HL_DIAG_RECORD_ROTATED, original->path, path);
	process->record_path = path;
	add_profile_beside(run, &file, process);
	return true;
}

enum hl_input_result hl_pair_without_record(struct hl_run *run, const struct hl_input_file *file,
                                            struct hl_process *process, struct hl_error *error)
{
	if (hl_ends_with(file->target, HL_PROFILE_SUFFIX))
		return HL_INPUT_ABSENT;
	char *profile = hl_input_beside(file->target, HL_PROFILE_SUFFIX);
	struct stat status;
	bool exists = stat(profile, &status) == 0, is_empty = exists && !status.st_size;
	bool may_be_rotated = is_empty || (!exists && file->source == HL_INPUT_NAMED);
	enum hl_input_result result = HL_INPUT_INVALID;

	if (may_be_rotated && read_rotated_record(run, file, process))
		result = HL_INPUT_READ;
	else if (is_empty && S_ISREG(file->status.st_mode))
		hl_error_set(error,
		             "%s and %s are both empty, as after logrotate, and no rotated record beside "
		             "them can be read",
		             file->path, profile);
	else if (!exists)
		result = HL_INPUT_ABSENT;
	else if (!hl_run_add_input(run, profile))
		result = HL_INPUT_SEEN;
	else /* the process was killed early, or could not write its record */
		result =
			hl_profile_read(profile, process, NULL, error) < 0 ? HL_INPUT_INVALID : HL_INPUT_READ;
	if (is_empty)
		hl_run_add_input(run, profile);
	free(profile);
	return result;
}

bool hl_pair_despite_record(struct hl_run *run, const struct hl_input_file *record,
                            struct hl_process *process, const struct hl_error *cause)
{
	if (record->source == HL_INPUT_AMONG_RECORDS || !S_ISREG(record->status.st_mode) ||
	    !hl_ends_with(record->target, ".csv"))
		return false;
	char *path = hl_input_beside(record->target, HL_PROFILE_SUFFIX);
	struct hl_error ignored;
	bool used = !hl_run_has_input(run, path) && hl_profile_read(path, process, NULL, &ignored) == 0;

	if (used) {
		hl_run_add_input(run, record->target);
		hl_run_add_input(run, path);
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, cause->message);
	}
	free(path);
	return used;
}
