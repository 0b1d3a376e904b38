#include "report/input/input.h"

#include "common/format/trace.h"
#include "common/run/names.h"
#include "common/sys/sys.h"
#include "report/formats/exit_state.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/import.h"
#include "report/formats/pack/read.h"
#include "report/formats/record/attribute.h"
#include "report/formats/record/record.h"
#include "report/input/rotated.h"
#include "report/util/path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of a file, which is all of a record. */
struct input {
	const char *path;
	const char *target; /* where its links lead: the other files are there */
	bool alone, named;
	int fd; /* left open if it is named, since a pipe cannot be opened again */
	struct stat status;
	size_t size;
	char content[HL_RECORD_SIZE_LIMIT + 1];
};

static int read_start(struct input *input, struct hl_error *error)
{
	int fd = open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	ssize_t count = 1;

	input->size = 0;
	input->content[0] = '\0';
	if (fd < 0)
		return hl_fail_errno(error, "open", input->path);
	if (fstat(fd, &input->status) != 0)
		count = -1;
	while (count > 0 && input->size < HL_RECORD_SIZE_LIMIT) {
		count = read(fd, input->content + input->size, HL_RECORD_SIZE_LIMIT - input->size);
		input->size += count > 0 ? (size_t)count : 0;
		if (S_ISREG(input->status.st_mode) && input->size == (size_t)input->status.st_size)
			break; /* spares a system call for each of many records */
	}
	input->content[input->size] = '\0';
	int result = count < 0 ? hl_fail_errno(error, "read", input->path) : 0;
	if (result == 0 && input->named && input->fd < 0)
		input->fd = fd;
	else
		close(fd);
	return result;
}

/* Opening a pipe could wait for ever. */
static bool read_if_regular(struct input *input, struct hl_error *error)
{
	return stat(input->path, &input->status) == 0 && S_ISREG(input->status.st_mode) &&
	       read_start(input, error) == 0;
}

char *hl_input_beside(const char *path, const char *suffix)
{
	size_t length = strlen(path), size = length + strlen(suffix) + 1;

	if (hl_ends_with(path, HL_PROFILE_SUFFIX))
		return hl_format("%.*s%s", (int)(length - strlen(HL_PROFILE_SUFFIX)), path, suffix);
	struct hl_strbuf name = hl_strbuf_in(hl_alloc(size, 1), size);
	hl_name_beside(&name, path, suffix);
	return name.data;
}

static int parse_record(struct input *input, struct hl_process *process, struct hl_error *error)
{
	struct hl_record *record = &process->record;
	int result = hl_record_parse(input->content, input->size, input->path, record, error);

	if (result == 0 && !record->complete)
		hl_attribute_take_record(input->path, record);
	process->exit_state = HL_EXIT_EXITED;
	if (result == 0 && !record->complete)
		process->exit_state = hl_exit_state_of_unfinished(&(struct hl_sighting){
			.host = record->host,
			.pid = record->pid,
			.boot_id = "",
			.seen_unix_ns = hl_nanoseconds(input->status.st_mtim),
		});
	return result;
}

/* The launcher writes it, and the library replaces it as soon as it is loaded. */
static bool is_start_record(const struct hl_record *record)
{
	return !record->complete && !record->allocs && !record->peak_bytes && !record->elapsed_ns &&
	       record->vmhwm_bytes < 0;
}

/* Whether the profile began when the process of the record did. A pid alone does not tell: it is reused. */
static bool began_together(const struct hl_process *profiled, const struct hl_record *record,
                           const struct input *input)
{
	const int64_t slack_ns = 2000000000; /* file times are coarse */
	int64_t gap_ns = (int64_t)(hl_nanoseconds(input->status.st_mtim) - record->elapsed_ns -
	                           profiled->profile.start_unix_ns);

	return gap_ns > -slack_ns && gap_ns < slack_ns;
}

/* A mapped profile has counted at least what any record of its process has. One that has not was damaged, or
 * is of an earlier process with that pid, or fell behind, as on a full disk. Only the last fits. */
static bool fits_record(const struct hl_process *profiled, const struct hl_record *record,
                        const struct input *input)
{
	if (profiled->profile.stale || profiled->exit_state == HL_EXIT_RUNNING ||
	    profiled->record.allocs >= record->allocs)
		return true;
	return !profiled->record.complete && began_together(profiled, record, input);
}

/* Looks among the rotated files of the profile `path` for that of `process`, whose record is `input`. Returns
 * whether it found one, and then says so. A copy is only named, since its stacks are not the current ones. */
static bool add_rotated_profile(struct hl_run *run, const char *path, const struct input *input,
                                struct hl_process *process)
{
	struct hl_rotated files = hl_rotated_list(path);
	bool found = false;

	for (size_t i = 0; i < files.count && !found; i++) {
		const struct hl_rotated_file *file = &files.items[i];
		struct hl_process profiled;
		struct hl_error ignored;
		if (hl_profile_read(file->path, &profiled, NULL, &ignored) < 0)
			continue;
		found = hl_process_same_pid(process, &profiled) &&
		        began_together(&profiled, &process->record, input);
		if (found && !file->is_copy && profiled.record.allocs >= process->record.allocs) {
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_ROTATED, path, file->path);
			hl_run_claim_input(run, file->path);
			hl_profile_apply(process, &profiled);
			continue;
		}
		if (found)
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_COPIED, path, file->path);
		hl_process_free(&profiled);
	}
	hl_rotated_free(&files);
	process->emptied_profile = found && !process->profile.path;
	return found;
}

static void add_profile_beside(struct hl_run *run, const struct input *input, struct hl_process *process)
{
	char *path = hl_input_beside(input->target, HL_PROFILE_SUFFIX);
	struct hl_process profiled;
	struct hl_error error;
	int result = hl_profile_read(path, &profiled, NULL, &error);

	if (result == -ENOENT || result == -ENAMETOOLONG) {
		if (input->named) /* listing a folder for each of its records would take too long */
			add_rotated_profile(run, path, input, process);
		free(path);
		return;
	}
	hl_run_claim_input(run, path);
	if (result == -ENODATA) {
		bool was_rotated = add_rotated_profile(run, path, input, process);
		if (!was_rotated && is_start_record(&process->record))
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_NOT_BEGUN, path);
		else if (!was_rotated)
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_EMPTIED, path);
		process->emptied_profile = !process->profile.path;
	} else if (result < 0) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
		process->bad_profile = true;
	} else if (!hl_process_same_pid(process, &profiled)) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_OF_OTHER_PID, path, profiled.record.pid,
		            profiled.record.host, input->path);
		hl_process_free(&profiled);
	} else if (fits_record(&profiled, &process->record, input)) {
		hl_profile_apply(process, &profiled);
	} else {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_OF_OTHER_RUN, path, input->path);
		hl_process_free(&profiled);
	}
	free(path);
}

static int read_record(struct hl_run *run, struct input *input, struct hl_process *process,
                       struct hl_error *error)
{
	int result = parse_record(input, process, error);

	/* It may have exited in order between the reading and the look at /proc. */
	if (result == 0 && process->exit_state == HL_EXIT_KILLED && S_ISREG(input->status.st_mode) &&
	    read_start(input, error) == 0)
		result = parse_record(input, process, error);
	if (result < 0)
		return result;
	process->record_path = hl_copy(input->path);
	if (S_ISREG(input->status.st_mode) && !input->alone)
		add_profile_beside(run, input, process);
	if (S_ISREG(input->status.st_mode) && !process->profile.path)
		hl_attribute_take_annex(input->path, process);
	process->never_seen = !process->profile.path && is_start_record(&process->record);
	if (process->never_seen &&
	    process->exit_state == HL_EXIT_KILLED) /* nothing would have told of its exit */
		process->exit_state = HL_EXIT_UNKNOWN;
	return 0;
}

/* The profile was asked for, so a record that is missing or does not fit is no fault. */
static bool add_record_beside(struct hl_run *run, struct hl_process *profiled, const char *suffix)
{
	char *path = hl_input_beside(profiled->profile.path, suffix);
	struct input input = { .path = path };
	struct hl_process process = { 0 };
	struct hl_error ignored;

	if (!read_if_regular(&input, &ignored) || parse_record(&input, &process, &ignored) < 0 ||
	    !hl_process_same_pid(&process, profiled) || !fits_record(profiled, &process.record, &input)) {
		free(path);
		return false;
	}
	hl_run_claim_input(run, path);
	process.record_path = path;
	hl_profile_apply(&process, profiled);
	*profiled = process;
	return true;
}

static int read_profile(struct hl_run *run, struct input *input, struct hl_process *process,
                        struct hl_error *error)
{
	if (!S_ISREG(input->status.st_mode))
		return HL_FAIL(error, -ESPIPE, "%s is a profile, which must be a regular file", input->path);
	int result = hl_profile_read(input->target, process, NULL, error);
	if (result == 0 && !add_record_beside(run, process, ".csv"))
		add_record_beside(run, process, "");
	return result;
}

static const struct format {
	bool (*recognise)(const char *content, size_t size);
	int (*read)(struct hl_run *, struct input *, struct hl_process *, struct hl_error *);
} formats[] = {
	{ hl_record_recognise, read_record },
	{ hl_profile_recognise, read_profile },
};

static const struct format *format_of(const struct input *input)
{
	for (size_t i = 0; i < HL_COUNT_OF(formats); i++)
		if (formats[i].recognise(input->content, input->size))
			return &formats[i];
	return NULL;
}

static bool is_trace(const struct input *input)
{
	return input->size >= HL_TRACE_MAGIC_SIZE &&
	       memcmp(input->content, HL_TRACE_MAGIC, HL_TRACE_MAGIC_SIZE) == 0;
}

static bool is_recording_of_another_tool(const struct input *input)
{
	struct hl_stream stream = hl_stream_open(input->path, input->fd, input->content, input->size);
	const struct hl_importer *importer;
	struct hl_error ignored;

	hl_import_recognise(&stream, &importer, &ignored);
	hl_stream_close(&stream);
	return importer && !importer->is_also_written;
}

bool hl_input_is_known(const char *path)
{
	struct input input = { .path = path, .named = true, .fd = -1 };
	struct hl_error ignored;
	bool is_known = read_if_regular(&input, &ignored) && (format_of(&input) || is_trace(&input) ||
	                                                      hl_pack_recognise(input.content, input.size) ||
	                                                      is_recording_of_another_tool(&input));

	if (input.fd >= 0)
		close(input.fd);
	return is_known;
}

bool hl_input_is_pack(const char *path)
{
	struct input input = { .path = path };
	struct hl_error ignored;

	return read_if_regular(&input, &ignored) && hl_pack_recognise(input.content, input.size);
}

static enum hl_input_result read_pack(struct hl_run *run, struct input *input, struct hl_error *error)
{
	struct hl_bytes start = { .items = (uint8_t *)input->content, .count = input->size };

	if (!input->named)
		return HL_INPUT_PACK;
	if (!hl_run_claim_input(run, input->target))
		return HL_INPUT_SEEN;
	return hl_pack_read(run, input->path, input->fd, &start, error) < 0 ? HL_INPUT_INVALID
	                                                                    : HL_INPUT_PACK;
}

static enum hl_input_result read_import(struct hl_run *run, const struct input *input,
                                        struct hl_process *process, struct hl_error *error)
{
	struct hl_stream stream = hl_stream_open(input->path, input->fd, input->content, input->size);
	const struct hl_importer *importer;
	enum hl_input_result result = HL_INPUT_INVALID;

	if (hl_import_recognise(&stream, &importer, error) == 0) {
		if (!importer && stream.is_cut && !stream.size)
			hl_error_set(error, "%s is cut before any of it can be decompressed", input->path);
		else if (!importer)
			result = HL_INPUT_FOREIGN;
		else if (!hl_run_claim_input(run, input->target))
			result = HL_INPUT_SEEN;
		else if (hl_import_read(run, importer, &stream, process, error) == 0)
			result = HL_INPUT_READ;
	}
	hl_stream_close(&stream);
	return result;
}

/* A process that was killed early, or that could not write its record, leaves only the profile. */
static enum hl_input_result read_lone_profile(struct hl_run *run, const char *record,
                                              struct hl_process *process, struct hl_error *error)
{
	char *path = hl_input_beside(record, HL_PROFILE_SUFFIX);
	enum hl_input_result result;

	if (hl_ends_with(record, HL_PROFILE_SUFFIX) || access(path, F_OK) != 0)
		result = HL_INPUT_ABSENT;
	else if (!hl_run_claim_input(run, path))
		result = HL_INPUT_SEEN;
	else
		result = hl_profile_read(path, process, NULL, error) < 0 ? HL_INPUT_INVALID : HL_INPUT_READ;
	free(path);
	return result;
}

/* For a record that is empty or missing. The last one that was rotated tells whose name it was. */
static bool read_rotated_record(struct hl_run *run, const struct input *named, struct hl_process *process)
{
	struct hl_rotated files = hl_rotated_list(named->target);
	struct input input = { .path = files.count ? files.items[0].path : "",
		               .target = named->target,
		               .named = named->named,
		               .fd = -1 };
	struct hl_error ignored;
	bool found = read_if_regular(&input, &ignored) && parse_record(&input, process, &ignored) == 0 &&
	             hl_run_claim_input(run, input.path);

	if (found) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_RECORD_ROTATED, named->path, input.path);
		process->record_path = hl_copy(input.path);
		add_profile_beside(run, &input, process);
	} else {
		*process = (struct hl_process){ 0 };
	}
	if (input.fd >= 0)
		close(input.fd);
	hl_rotated_free(&files);
	return found;
}

static enum hl_input_result read_without_record(struct hl_run *run, const struct input *input,
                                                struct hl_process *process, struct hl_error *error)
{
	char *profile = hl_input_beside(input->target, HL_PROFILE_SUFFIX);
	struct stat status;
	bool is_profile = hl_ends_with(input->target, HL_PROFILE_SUFFIX),
	     exists = stat(profile, &status) == 0;
	bool is_empty = !is_profile && exists && !status.st_size;
	bool may_be_rotated = is_empty || (!is_profile && !exists && input->named);
	enum hl_input_result result = HL_INPUT_INVALID;

	if (may_be_rotated && read_rotated_record(run, input, process))
		result = HL_INPUT_READ;
	else if (is_empty && S_ISREG(input->status.st_mode))
		hl_error_set(error,
		             "%s and %s are both empty, as after logrotate, and no rotated record beside "
		             "them can be read",
		             input->path, profile);
	else
		result = read_lone_profile(run, input->target, process, error);
	if (is_empty)
		hl_run_claim_input(run, profile);
	free(profile);
	return result;
}

/* For a record that cannot be read. If its profile can, that stands in, and `error` becomes a failure. */
static bool use_profile_instead(struct hl_run *run, const struct input *input, struct hl_process *process,
                                const struct hl_error *error)
{
	if (input->alone || !S_ISREG(input->status.st_mode) || !hl_ends_with(input->target, ".csv"))
		return false;
	char *path = hl_input_beside(input->target, HL_PROFILE_SUFFIX);
	struct hl_error ignored;
	bool used = !hl_run_has_input(run, path) && hl_profile_read(path, process, NULL, &ignored) == 0;

	if (used) {
		hl_run_claim_input(run, input->target);
		hl_run_claim_input(run, path);
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error->message);
	}
	free(path);
	return used;
}

static enum hl_input_result read_input(struct hl_run *run, struct input *input, struct hl_process *process,
                                       struct hl_error *error)
{
	int result = read_start(input, error);

	if (result < 0 && result != -ENOENT)
		return HL_INPUT_INVALID;
	if (result == 0 && !input->size)
		hl_error_set(error, "%s is empty", input->path);
	if (!input->size)
		return read_without_record(run, input, process, error);
	if (hl_pack_recognise(input->content, input->size))
		return read_pack(run, input, error);
	const struct format *format = format_of(input);
	if (format) {
		if (!hl_run_claim_input(run, input->target))
			return HL_INPUT_SEEN;
		if (format->read(run, input, process, error) == 0)
			return HL_INPUT_READ;
		return use_profile_instead(run, input, process, error) ? HL_INPUT_READ : HL_INPUT_INVALID;
	}
	enum hl_input_result imported =
		input->named ? read_import(run, input, process, error) : HL_INPUT_FOREIGN;
	if (imported != HL_INPUT_FOREIGN)
		return imported;
	hl_error_set(error,
	             "%s is not a heapline record or profile, nor a pack, nor the data of heaptrack or "
	             "malloc-tag: a record starts with \"%s%d\"",
	             input->path, HL_RECORD_MAGIC, HL_RECORD_VERSION);
	return use_profile_instead(run, input, process, error) ? HL_INPUT_READ : HL_INPUT_FOREIGN;
}

enum hl_input_result hl_input_read(struct hl_run *run, const char *path, enum hl_input_source source,
                                   struct hl_process *process, struct hl_error *error)
{
	struct input input; /* large, so not cleared for each of many files */
	bool alone = source == HL_INPUT_AMONG_RECORDS;
	char *target = alone ? hl_copy(path) : hl_path_follow(path);

	input.path = path;
	input.target = target;
	input.alone = alone;
	input.named = source == HL_INPUT_NAMED;
	input.fd = -1;
	input.status = (struct stat){ 0 };
	*process = (struct hl_process){ 0 };
	enum hl_input_result result = read_input(run, &input, process, error);
	if (input.fd >= 0)
		close(input.fd);
	free(target);
	return result;
}
