#include "launcher/output.h"

#include "common/format/trace.h"
#include "common/run/clear.h"
#include "common/run/exports.h"
#include "common/run/files.h"
#include "common/run/name_lock.h"
#include "common/sys/sys.h"
#include "launcher/flags.h"
#include "launcher/message.h"
#include "launcher/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct hl_run_env run;
static struct hl_identity self;
static char record_path[PATH_MAX];
static bool record_begun;
static char *moved; /* what to say of an earlier run that was moved */

void hl_output_leave_enclosing_run(void)
{
	const char *shared = getenv(HL_RUN_VARIABLE), *pattern = hl_setting_text(HL_OPT_OUTPUT_NAME);
	struct hl_run_env enclosing;

	if (!shared || !pattern || !hl_run_env_import(&enclosing, shared, pattern))
		return;
	/* If a script set the name for this very command, the library in the launcher began a run with it. */
	hl_identity_read(&self, "", environ);
	if (enclosing.flags & HL_RUN_LAUNCHED || enclosing.root_key != hl_identity_key(&self))
		hl_setting_set(HL_OPT_OUTPUT_NAME, NULL);
}

static void require(int result, const char *path)
{
	if (result < 0)
		hl_die(HL_EXIT_FAILED, "cannot write %s: %s", path, strerror(-result));
}

static const char *shown(const char *path)
{
	return hl_run_env_relative(&run, path, hl_setting_value(HL_OPT_INFO_HIDDEN));
}

static bool is_unused(const char *record)
{
	static const char *const suffixes[] = { ".csv", HL_PROFILE_SUFFIX, HL_PROCS_SUFFIX };
	char path[PATH_MAX];
	struct stat status;

	for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
		if (lstat(hl_path_beside(path, record, suffixes[i]), &status) == 0)
			return false;
	return true;
}

/* Finds a default name that is free. Pids are reused, and in a container each run has the same. */
static void name_by_default(void)
{
	struct hl_name_values values = { self.program, self.host, self.pid, self.job.rank, &self.job.slurm };
	char first[PATH_MAX], name[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(first);

	hl_name_expand(&text, HL_DEFAULT_OUTPUT, &values);
	memcpy(name, first, sizeof name);
	for (int attempt = 2; !is_unused(name); attempt++) {
		text = HL_TEXT(name);
		hl_name_beside(&text, first, "");
		hl_strbuf_format(&text, "-%d.csv", attempt);
	}
	/* The pattern tells the run that ranks do not share the name. */
	char *pattern = hl_format("%.*s%s", (int)(strlen(HL_DEFAULT_OUTPUT) - strlen(".csv")),
	                          HL_DEFAULT_OUTPUT, name + strlen(first) - strlen(".csv"));
	require(hl_run_env_begin(&run, &self, pattern, environ), "in the current folder");
	free(pattern);
	/* With %p left in the name, each descendant would write beside the record and not under its .procs
	 * folder. */
	hl_setting_set(HL_OPT_OUTPUT_NAME, name);
	run.pattern_hash = hl_hash_string(0, name);
}

static void name_run(bool summary_only)
{
	const char *given = hl_setting_text(HL_OPT_OUTPUT_NAME);

	if (given && *given) {
		const char *extension = strrchr(given, '.');
		if (extension && strcmp(extension, HL_PROFILE_SUFFIX) == 0)
			hl_die(HL_EXIT_FAILED, "%s is a profile's name: name the record, such as run.csv",
			       given);
		if (strcmp(given, "-") == 0)
			given = "/dev/stdout";
		require(hl_run_env_begin(&run, &self, given, environ), given);
		hl_setting_set(HL_OPT_OUTPUT_NAME, given);
	} else if (summary_only && !hl_setting_value(HL_OPT_STACK_ENABLED)) {
		hl_run_env_begin(&run, &self, "", environ);
		hl_setting_set(HL_OPT_OUTPUT_NAME, NULL);
	} else {
		name_by_default();
	}
}

/* Opening a FIFO would wait for its reader, and closing it would send that reader away. */
static int try_stream(void)
{
	int fd = hl_descriptor_named(run.name);
	struct stat status;

	if (fd >= 0) {
		int flags = fcntl(fd, F_GETFL);
		return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? -EBADF : 0;
	}
	if (stat(run.name, &status) == 0 && S_ISSOCK(status.st_mode))
		return -ENXIO;
	return access(run.name, W_OK) == 0 ? 0 : -errno;
}

static int try_file(void)
{
	static const char filler[HL_RECORD_MAX_SIZE];
	struct hl_draft draft;

	/* Renaming would get past the mode of a file that its owner has protected. */
	if (access(record_path, W_OK) != 0 && errno != ENOENT)
		return -errno;
	int result = hl_draft_open(&draft, record_path);
	if (result == 0)
		result = hl_sys_write_all(draft.fd, filler, sizeof filler);
	hl_draft_close(&draft, -ECANCELED, record_path, HL_REPLACE);
	return result;
}

/* How the program uses the file that the record would replace, in words. NULL if it does not. */
static const char *use_by_program(const char *program, char *const *command)
{
	struct hl_file_id replaced = hl_file_id_at(record_path);
	struct hl_record earlier;

	if (!replaced.inode)
		return NULL;
	if (hl_file_id_equal(replaced, hl_file_id_at(program)))
		return "the program";
	if (hl_record_read_owner(record_path, &earlier) == 0)
		return NULL;
	for (char *const *word = command + 1; *word; word++) {
		const char *equals = strchr(*word, '=');
		if (hl_file_id_equal(replaced, hl_file_id_at(*word)) ||
		    (equals && hl_file_id_equal(replaced, hl_file_id_at(equals + 1))))
			return "an argument of the program";
	}
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (hl_file_id_equal(replaced, hl_file_id_of(fd)))
			return "the program's input or output";
	return NULL;
}

static void check_profile_name(void)
{
	char path[PATH_MAX];
	struct stat status;

	if (stat(hl_path_beside(path, record_path, HL_PROFILE_SUFFIX), &status) != 0)
		return;
	int result = S_ISREG(status.st_mode) ? hl_profile_check(path) : -EEXIST;
	if (result == -EEXIST)
		hl_die(HL_EXIT_FAILED, "will not replace %s, which is no profile", path);
	require(result, path);
}

/* Refuses foreign files under the names of the trace and the exports now, and not at exit, hours later. */
static void check_names_beside(void)
{
	char path[PATH_MAX];
	struct stat status;

	hl_path_beside(path, record_path, HL_TRACE_SUFFIX);
	if (hl_setting_value(HL_OPT_TRACE_ENABLED) && hl_file_check_magic(path, HL_TRACE_MAGIC) == -EEXIST)
		hl_die(HL_EXIT_FAILED, HL_REFUSAL_FORMAT, shown(path), HL_FOREIGN_FILE);
	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		hl_path_beside(path, run.name, hl_exports[i].suffix);
		if (hl_setting_value(hl_exports[i].option) && lstat(path, &status) == 0 && status.st_size &&
		    !hl_export_may_replace(&hl_exports[i], path))
			hl_die(HL_EXIT_FAILED, HL_REFUSAL_FORMAT, shown(path), HL_FOREIGN_FILE);
	}
}

static void find_record(void)
{
	struct hl_strbuf text = HL_TEXT(record_path);

	hl_run_env_root_record(&run, &text);
}

static void replace_earlier_run(const char *program, char *const *command)
{
	static struct hl_clearing clearing;

	find_record();
	const char *use = use_by_program(program, command);
	if (use)
		hl_die(HL_EXIT_FAILED, "will not replace %s, which is %s", record_path, use);
	int result = hl_clear_check(&run, &clearing);
	if (clearing.why)
		hl_die(HL_EXIT_FAILED, HL_REFUSAL_FORMAT, shown(clearing.path), clearing.why);
	require(result, run.name);
	require(try_file(), record_path);
	if (hl_setting_value(HL_OPT_STACK_ENABLED))
		check_profile_name();
	check_names_beside();
	result = hl_clear_earlier_run(&run, &self, &clearing);
	if (result < 0)
		hl_die(HL_EXIT_FAILED, "cannot move the earlier run to %s: %s", shown(clearing.path),
		       strerror(-result));
	if (clearing.why)
		moved = hl_format(HL_MOVE_FORMAT, clearing.why, shown(clearing.path), clearing.removal);
	find_record();
}

/* Whether the path leads to the record's name. No file need be there. */
static bool is_record_name(const char *path)
{
	const char *name = hl_path_name(path), *own_name = hl_path_name(record_path);

	if (strcmp(name, own_name) != 0)
		return false;
	char *folder = hl_format("%.*s.", (int)(name - path), path);
	char *own_folder = hl_format("%.*s.", (int)(own_name - record_path), record_path);
	bool is_same = hl_file_id_equal(hl_file_id_at(folder), hl_file_id_at(own_folder));
	free(own_folder);
	free(folder);
	return is_same;
}

/* Whether the command mentions the record: as a whole argument, as an option's value, or as a word of a
 * script. */
static bool command_names_record(char *const *command)
{
	bool found = false;

	for (char *const *argument = command + 1; *argument && !found; argument++) {
		const char *equals = strchr(*argument, '=');
		char *words = hl_format("%s", *argument), *rest = words;
		found = is_record_name(*argument) || (equals && is_record_name(equals + 1));
		while (rest && !found)
			found = is_record_name(strsep(&rest, " \t\n\"'=:,;()<>|&"));
		free(words);
	}
	return found;
}

static void write_start_record(void)
{
	struct hl_record record = hl_identity_record(&self);
	struct hl_draft draft;

	require(hl_record_write(&draft, record_path, &record, NULL, HL_REPLACE), record_path);
	record_begun = true;
}

static void remove_unused_procs_folder(void)
{
	char folder[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(folder);

	if (!(run.flags & HL_RUN_ROOT_IS_RANK))
		return;
	hl_run_env_procs_folder(&run, &text);
	rmdir(folder); /* unless another rank uses it */
}

void hl_output_begin(const struct hl_request *request, const char *program, bool with_library)
{
	char shared[HL_RUN_MAX_TEXT];
	struct hl_strbuf text = HL_TEXT(shared);

	hl_identity_read(&self, program, environ);
	name_run(request->summary_only);
	hl_files_add_umask((unsigned)run.umask);
	if (run.flags & HL_RUN_STREAM) {
		require(try_stream(), run.name);
	} else if (*run.name) {
		atexit(hl_name_unlock);
		hl_name_lock(hl_clear_name_to_lock(&run), HL_START_PATIENCE_MS);
		replace_earlier_run(program, request->command);
		if (command_names_record(request->command))
			run.flags |= HL_RUN_NAME_IN_COMMAND;
		/* Only the library can tell whether a filter leaves the program out. */
		if (hl_setting_value(HL_OPT_FILTER_EXE) || hl_setting_value(HL_OPT_FILTER_RANKS))
			remove_unused_procs_folder();
		else if (with_library && hl_setting_value(HL_OPT_OUTPUT_SNAPSHOT) &&
		         !(run.flags & HL_RUN_NAME_IN_COMMAND))
			write_start_record();
		hl_name_unlock();
	}
	if (moved && hl_setting_value(HL_OPT_OUTPUT_VERBOSITY) != HL_SILENT)
		hl_say("%s", moved);
	run.flags |= HL_RUN_LAUNCHED;
	hl_run_env_export(&run, &text);
	hl_variable_set(HL_RUN_VARIABLE, shared);
}

void hl_output_abandon(void)
{
	struct hl_record record;

	if (record_begun && hl_record_read_owner(record_path, &record) == 0 && record.pid == self.pid)
		unlink(record_path);
	remove_unused_procs_folder();
}
