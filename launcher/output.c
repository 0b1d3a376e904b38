#include "launcher/output.h"

#include "common/clear.h"
#include "common/files.h"
#include "common/sys.h"
#include "launcher/flags.h"
#include "launcher/message.h"
#include "launcher/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct hl_run run;
static struct hl_identity self;
static char record_path[PATH_MAX];
static bool record_begun;

void hl_output_leave_enclosing_run(void)
{
	const char *shared = getenv(HL_RUN_VARIABLE), *pattern = hl_setting_text(HL_OPT_OUTPUT_NAME);
	struct hl_run enclosing;

	if (!shared || !pattern || !hl_run_import(&enclosing, shared, pattern))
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

/* With %p left in it, each descendant would write beside the record and not under its .procs folder. */
static void export_default_name(void)
{
	struct hl_name_values values = { self.program, self.host, self.pid, self.job.rank };
	char name[PATH_MAX];
	struct hl_text text = HL_TEXT(name);

	hl_name_expand(&text, HL_DEFAULT_OUTPUT, &values);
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
		require(hl_run_begin(&run, &self, given, environ), given);
		hl_setting_set(HL_OPT_OUTPUT_NAME, given);
	} else if (summary_only && !hl_setting_value(HL_OPT_STACK_ENABLED)) {
		hl_run_begin(&run, &self, "", environ);
		hl_setting_set(HL_OPT_OUTPUT_NAME, NULL);
	} else {
		require(hl_run_begin(&run, &self, HL_DEFAULT_OUTPUT, environ), "in the current folder");
		export_default_name();
	}
}

/* Opening a FIFO would wait for its reader, and closing it would send that reader away. */
static int try_stream(void)
{
	int fd = hl_run_stream_descriptor(&run);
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

/* What the file that the record would replace is to the program, or NULL. */
static const char *use_by_program(const char *program, char *const *command)
{
	struct hl_file_id replaced = hl_file_id_at(record_path);
	struct hl_record earlier;

	if (!hl_sys_exists(record_path))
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
	struct hl_text text = HL_TEXT(path);
	struct stat status;

	hl_name_beside(&text, record_path, HL_PROFILE_SUFFIX);
	if (stat(path, &status) != 0)
		return;
	int result = S_ISREG(status.st_mode) ? hl_profile_check(path) : -EEXIST;
	if (result == -EEXIST)
		hl_die(HL_EXIT_FAILED, "will not replace %s, which is no profile", path);
	require(result, path);
}

static void replace_earlier_run(const char *program, char *const *command)
{
	struct hl_text text = HL_TEXT(record_path);

	hl_run_root_record(&run, &text);
	const char *use = use_by_program(program, command);
	if (use)
		hl_die(HL_EXIT_FAILED, "will not replace %s, which is %s", record_path, use);
	require(try_file(), record_path);
	if (hl_setting_value(HL_OPT_STACK_ENABLED))
		check_profile_name();
	hl_clear_earlier_run(&run, &self);
}

static void write_start_record(void)
{
	struct hl_record record = hl_identity_record(&self);
	struct hl_draft draft;

	require(hl_record_write(&draft, record_path, &record, HL_REPLACE), record_path);
	record_begun = true;
}

static void remove_unused_procs_folder(void)
{
	char folder[PATH_MAX];
	struct hl_text text = HL_TEXT(folder);

	if (!(run.flags & HL_RUN_ROOT_IS_RANK))
		return;
	hl_run_procs_folder(&run, &text);
	rmdir(folder); /* unless another rank uses it */
}

void hl_output_begin(const struct hl_request *request, const char *program, bool with_library)
{
	char shared[HL_RUN_MAX_TEXT];
	struct hl_text text = HL_TEXT(shared);

	hl_identity_read(&self, program, environ);
	name_run(request->summary_only);
	if (run.flags & HL_RUN_STREAM) {
		require(try_stream(), run.name);
	} else if (*run.name) {
		replace_earlier_run(program, request->command);
		/* Only the library can tell whether a filter leaves the program out. */
		if (hl_setting_value(HL_OPT_FILTER_EXE) || hl_setting_value(HL_OPT_FILTER_RANKS))
			remove_unused_procs_folder();
		else if (with_library && hl_setting_value(HL_OPT_OUTPUT_SNAPSHOT))
			write_start_record();
	}
	run.flags |= HL_RUN_LAUNCHED;
	hl_run_export(&run, &text);
	hl_variable_set(HL_RUN_VARIABLE, shared);
}

void hl_output_abandon(void)
{
	if (record_begun)
		unlink(record_path);
	remove_unused_procs_folder();
}
