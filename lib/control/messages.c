#include "control/messages.h"

#include "base/allocator.h"
#include "base/hidden.h"
#include "base/program.h"
#include "base/quota.h"
#include "base/settings.h"
#include "common/options/spelling.h"
#include "common/options/units.h"
#include "common/run/exports.h"
#include "common/sys/large_bss.h"
#include "common/sys/sys.h"
#include "control/say.h"
#include "store/destination.h"
#include "store/profile_file.h"
#include "track/thread.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static HL_LARGE_BSS char buffer[2 * PATH_MAX];

/* strerror may allocate, and follows the program's locale. */
static const struct {
	int number;
	const char *text;
} causes[] = {
	{ EACCES, "permission denied" },
	{ EAGAIN, "too many processes" },
	{ EBADF, "the program closed or redirected it" },
	{ EBADMSG, "it was truncated or overwritten" },
	{ EBUSY, "the file is a mount point" },
	{ EDEADLK, "the program ended inside a signal handler" },
	{ EDQUOT, "disk quota exceeded" },
	{ EEXIST, "another file has that name" },
	{ EFBIG, "file size limit reached" },
	{ EIO, "input/output error" },
	{ EISDIR, "it is a folder" },
	{ ELOOP, "too many symbolic links" },
	{ EMFILE, "no free descriptor" },
	{ ENAMETOOLONG, "the name is too long" },
	{ ENFILE, "no free descriptor" },
	{ ENOENT, "no such file or folder" },
	{ ENOMEM, "out of memory" },
	{ ENOSPC, "no space left on device" },
	{ ENOTDIR, "a part of the path is no folder" },
	{ ENXIO, "nobody reads the pipe" },
	{ EPERM, "operation not permitted" },
	{ EPIPE, "nobody reads the pipe" },
	{ EROFS, "read-only file system" },
	{ EXDEV, "the program can no longer reach that folder" },
	{ ESTALE, "another run has taken the name" },
};

static void add_cause(struct hl_strbuf *text, int error)
{
	for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
		if (causes[i].number == -error) {
			hl_strbuf_format(text, ": %s", causes[i].text);
			return;
		}
	}
	hl_strbuf_format(text, ": error %d", -error);
}

static void add_path(struct hl_strbuf *text, const char *path)
{
	hl_strbuf_add_shell_word(text,
	                         hl_run_env_relative(&hl_destination.run, path, HL_SETTING(INFO_HIDDEN)));
}

static struct hl_strbuf begin_line(void)
{
	struct hl_strbuf text = hl_strbuf_in(buffer, sizeof buffer - 1);

	hl_strbuf_add(&text, "heapline: ");
	if (!hl_destination.is_root) {
		hl_strbuf_add_shell_word(&text, hl_destination.self.program);
		hl_strbuf_format(&text, " (pid %d", hl_destination.self.pid);
		if (hl_destination.self.job.rank >= 0)
			hl_strbuf_format(&text, ", rank %d", hl_destination.self.job.rank);
		hl_strbuf_add(&text, "): ");
	}
	return text;
}

static void end_line(struct hl_strbuf *text)
{
	if (text->data[text->length - 1] != '\n')
		text->data[text->length++] = '\n';
	if (HL_SETTING(OUTPUT_VERBOSITY) != HL_SILENT)
		hl_saved_fd_write(&hl_stderr, text);
}

static void say_failure(const char *before, const char *path, int error, const char *after)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, before);
	add_path(&text, path);
	add_cause(&text, error);
	hl_strbuf_add(&text, after);
	end_line(&text);
}

static void say(const char *sentence)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, sentence);
	end_line(&text);
}

static void say_bad_variables(void)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		if (!hl_settings.bad_variables[id])
			continue;
		struct hl_strbuf text = begin_line();
		hl_strbuf_format(&text, "%s must be ", hl_settings.bad_variables[id]);
		hl_option_describe_values(&text, &hl_options[id]);
		hl_strbuf_format(&text, "; using %s",
		                 *hl_options[id].fallback ? hl_options[id].fallback : "none");
		end_line(&text);
	}
	if (hl_destination.self.job.rank <= 0)
		hl_find_unknown_variables(hl_program.environment, say);
}

static void say_clearing(void)
{
	struct hl_clearing *clearing = &hl_destination_clearing;

	if (!clearing->why)
		return;
	const char *path = hl_run_env_relative(&hl_destination.run, clearing->path, HL_SETTING(INFO_HIDDEN));
	if (hl_destination.name_error)
		hl_say("heapline: " HL_REFUSAL_FORMAT, path, clearing->why);
	else
		hl_say("heapline: " HL_MOVE_FORMAT, clearing->why, path, clearing->removal);
	clearing->why = NULL;
}

void hl_messages_start(void)
{
	hl_stderr.file =
		hl_destination.is_root ? hl_file_id_of(STDERR_FILENO) : hl_destination.run.root_stderr;
	if (hl_destination.began_run && hl_destination.is_root)
		say_bad_variables();
	if (hl_destination.is_root || hl_destination.kind == HL_DESTINATION_NAMED)
		say_clearing();
}

void hl_say_no_profile(int error)
{
	if (error)
		say_failure("cannot create ", hl_destination.profile, error, "; counting without stacks");
	else if (hl_destination.kind == HL_DESTINATION_STREAM)
		say("the record is not a regular file, so there is no profile; counting without stacks");
	else if (!hl_destination.name_error)
		say("a profile needs a name in HEAPLINE_OUTPUT; counting without stacks");
}

void hl_say_damage(void)
{
	static int said_by;
	int pid = hl_destination.self.pid;

	if (__atomic_exchange_n(&said_by, pid, __ATOMIC_RELAXED) != pid)
		say_failure("lost the profile ", hl_destination.profile, -EBADMSG,
		            "; only the totals are kept");
}

void hl_say_nothing_matched(void)
{
	say("no process has matched the filter, so nothing was recorded");
}

void hl_say_unknown_allocator(void)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, "nothing is recorded: ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(hl_allocator.object->l_name));
	hl_strbuf_add(&text, hl_allocator.is_sanitizer ? " is a sanitizer"
	                                               : " has a malloc but no malloc_usable_size");
	end_line(&text);
}

void hl_say_static_program(const char *path)
{
	struct hl_strbuf text = hl_strbuf_in(buffer, sizeof buffer - 1);

	hl_strbuf_add(&text, "heapline: warning: ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(path));
	hl_strbuf_add(&text, " is linked statically, so its heap cannot be seen");
	end_line(&text);
}

void hl_say_no_exports(unsigned exports)
{
	struct hl_strbuf text = begin_line();
	const char *before = "the record has no regular file, so nothing is written for";

	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		if (exports & 1U << i) {
			hl_strbuf_format(&text, "%s %s", before, hl_options[hl_exports[i].option].key);
			before = ",";
		}
	}
	end_line(&text);
}

void hl_say_not_written(const char *path, int error)
{
	say_failure("cannot write ", path, error, "");
}

void hl_say_reporter_failed(const char *path, const struct hl_child *child)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, "cannot write ");
	add_path(&text, path);
	if (!child->program) {
		hl_strbuf_add(&text, ": heapline-report is neither with the library nor on PATH");
	} else if (child->error) {
		hl_strbuf_add(&text, ": cannot run ");
		hl_strbuf_add_shell_word(&text, hl_hidden_path(child->program));
		add_cause(&text, child->error);
	} else if (WIFSIGNALED(child->status)) {
		hl_strbuf_format(&text, ": heapline-report was ended by signal %d", WTERMSIG(child->status));
	} else {
		hl_strbuf_format(&text, ": %s",
		                 *child->last_line ? child->last_line : "heapline-report failed");
	}
	end_line(&text);
}

bool hl_is_noteworthy(const struct hl_record *record)
{
	return record->peak_bytes >= hl_known.inherited_bytes + HL_SETTING(OUTPUT_CHILD_THRESHOLD);
}

static void say_totals(const struct hl_record *record)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_format(&text, "%lu allocs, %lu frees, peak ", record->allocs, record->frees);
	hl_strbuf_add_size(&text, record->peak_bytes);
	hl_strbuf_add(&text, ", live at exit ");
	hl_strbuf_add_size(&text, record->live_bytes);
	end_line(&text);
}

static void say_details(void)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, "allocator ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(hl_allocator.object->l_name));
	if (hl_destination.kind != HL_DESTINATION_NONE) {
		hl_strbuf_add(&text, ", record ");
		add_path(&text, hl_destination.record);
	}
	if (hl_profile_exists() && *hl_destination.profile) {
		hl_strbuf_format(&text, ", %s profile ", hl_storage_is_mapped() ? "mapped" : "unmapped");
		add_path(&text, hl_destination.profile);
	}
	end_line(&text);
}

static void say_quota(const char *result)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, "recorded less detail, to stay within stack:memory (");
	hl_strbuf_add_size(&text, hl_quota_size());
	hl_strbuf_format(&text, ")%s", result);
	end_line(&text);
}

static void say_losses(void)
{
	uint32_t losses = hl_known.losses;

	if (losses & HL_LOSS_FILE)
		say_failure("cannot grow ", hl_destination.profile, -(int)hl_known.loss_errno,
		            "; some stacks are missing");
	if (losses & HL_LOSS_MEMORY)
		say("ran out of memory for its own tables; some stacks are missing");
	if (losses & HL_LOSS_QUOTA)
		say_quota("; some stacks are missing");
	else if (hl_header->flags & HL_FLAGS_OF_QUOTA)
		say_quota("; the totals are exact");
	if (losses & HL_LOSS_BUSY)
		say("some calls interrupted heapline, as from a signal handler; their stacks are missing");
	if (losses & HL_LOSS_FREES)
		say("some calls could not be charged exactly; live and peak bytes of stacks are estimates");
}

static void say_lost_record(const struct hl_record *record, int error)
{
	struct hl_strbuf text;

	say_failure("cannot write ",
	            hl_destination.name_error ? HL_SETTING_TEXT(OUTPUT_NAME) : hl_destination.record, error,
	            "; the record follows");
	text = hl_strbuf_in(buffer, sizeof buffer);
	hl_record_format(&text, record);
	end_line(&text);
}

/* With %r, each rank has a name of its own. The shell finds them all. */
static bool add_all_ranks(struct hl_strbuf *text)
{
	static HL_LARGE_BSS char part[PATH_MAX];
	const char *pattern = hl_hidden_path(HL_SETTING_TEXT(OUTPUT_NAME)), *rank = strchr(pattern, '%');
	struct hl_strbuf before = HL_TEXT(part);

	if (!rank || rank[1] != 'r' || strchr(rank + 1, '%'))
		return false;
	hl_strbuf_add(&before, strchr("-%", *pattern) ? "./" : "");
	hl_strbuf_add_bytes(&before, pattern, (size_t)(rank - pattern));
	hl_strbuf_add_shell_word(text, part);
	hl_strbuf_add(text, "*[0-9]");
	if (rank[2])
		hl_strbuf_add_shell_word(text, rank + 2);
	return true;
}

static void say_how_to_report(bool has_record)
{
	struct hl_strbuf text = begin_line();

	hl_strbuf_add(&text, "for the details, run: heapline-report ");
	if (!has_record || hl_destination.run.moved_to || !add_all_ranks(&text))
		add_path(&text, has_record ? hl_destination.record : hl_destination.profile);
	else if (hl_destination.self.job.rank > 0)
		return;
	end_line(&text);
}

void hl_say_summary(const struct hl_record *record, int record_error, int profile_error)
{
	bool is_verbose = HL_SETTING(OUTPUT_VERBOSITY) == HL_VERBOSE;
	bool has_line = hl_destination.is_root || is_verbose || hl_is_noteworthy(record);

	if (hl_destination.kind == HL_DESTINATION_NAMED)
		say_clearing();
	if (has_line)
		say_totals(record);
	if (is_verbose)
		say_details();
	if (hl_allocator.is_bypassed && has_line && !record->allocs)
		say("the program has a malloc of its own, which heapline cannot see");
	/* Without a profile, the only sign is that more was freed than allocated. */
	bool frees_unseen_blocks =
		record->frees > record->allocs + hl_known.inherited_blocks || hl_threads_sum().live < 0;
	if (has_line && (hl_profile_exists() ? hl_known.losses & HL_LOSS_UNSEEN : frees_unseen_blocks))
		say("the program also allocates or frees in ways that heapline cannot see; the figures may "
		    "be far off");
	if (profile_error == -EBADMSG)
		hl_say_damage();
	else if (profile_error)
		say_failure("lost the profile ", hl_destination.profile, profile_error, "");
	else if (hl_profile_exists())
		say_losses();
	if (record_error || hl_destination.name_error)
		say_lost_record(record, record_error ? record_error : hl_destination.name_error);
	/* One line is enough for all the ranks of a job. */
	bool speaks_for_run = hl_destination.kind == HL_DESTINATION_NAMED &&
	                      !(hl_destination.run.flags & HL_RUN_ROOT_IS_RANK);
	if (has_line && speaks_for_run && hl_profile_exists() && !profile_error)
		say_how_to_report(!record_error);
}
