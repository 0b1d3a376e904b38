#include "control/outputs.h"

#include "base/hidden.h"
#include "base/say.h"
#include "base/settings.h"
#include "common/options/lists.h"
#include "common/options/settings_text.h"
#include "common/run/exports.h"
#include "common/run/files.h"
#include "common/sys/sys.h"
#include "control/exit_guard.h"
#include "control/reporter.h"
#include "control/summary.h"
#include "store/destination.h"
#include "store/message.h"
#include "track/peak.h"

#include <string.h>
#include <sys/wait.h>

/* Sets of exports: bit N stands for hl_exports[N]. */
static unsigned wanted, by_reporter;
static HL_LARGE_BSS char path[PATH_MAX];

static void say_no_exports(void)
{
	struct hl_strbuf text = hl_message_begin();
	const char *before = "the record has no regular file, so nothing is written for";

	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		if (wanted & 1U << i) {
			hl_strbuf_format(&text, "%s %s", before, hl_options[hl_exports[i].option].key);
			before = ",";
		}
	}
	hl_message_end(&text);
}

void hl_outputs_start(void)
{
	if (hl_destination.is_forked) /* a forked child inherits these sets */
		return;
	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		if (!hl_settings.values[hl_exports[i].option])
			continue;
		/* heapline-report would refuse this export, and then write none of the others. */
		if (hl_exports[i].needs_stacks && !HL_SETTING(STACK_ENABLED)) {
			if (hl_destination.is_root && hl_destination.self.job.rank <= 0)
				hl_say_needs_stacks(hl_options[hl_exports[i].option].key);
			continue;
		}
		wanted |= 1U << i;
		by_reporter |= hl_exports[i].flag ? 1U << i : 0;
	}
	bool has_files = *hl_destination.run.name && !(hl_destination.run.flags & HL_RUN_STREAM);
	if (has_files && by_reporter)
		hl_reporter_prepare();
	if (!has_files && wanted && hl_destination.is_root && hl_destination.self.job.rank <= 0)
		say_no_exports();
}

static const char *path_of(int export)
{
	return hl_path_beside(path, hl_destination.record, hl_exports[export].suffix);
}

static int write_config(const char *name)
{
	static HL_LARGE_BSS char content[HL_SETTINGS_TEXT_MAX];
	static const char *values[HL_OPTION_COUNT];
	static HL_LARGE_BSS struct hl_draft draft;
	struct hl_strbuf text = HL_TEXT(content);

	for (int id = 0; id < HL_OPTION_COUNT; id++)
		values[id] = hl_settings.texts[id] ? hl_hidden_path(hl_settings.texts[id]) : NULL;
	hl_strbuf_add(&text, HL_CONFIG_HEADING);
	hl_settings_format(&text, values);
	return hl_file_write(&draft, name, &text, HL_REPLACE);
}

static bool has_ended(int rank)
{
	struct hl_strbuf text = HL_TEXT(path);
	struct hl_record record;

	hl_run_env_procs_folder(&hl_destination.run, &text);
	hl_name_add_rank(&text, rank, (uint32_t)hl_destination.run.id);
	return hl_record_read_owner(path, &record) == 0 && record.complete;
}

/* Rank 0 reports for the whole job, whose ranks end at about the same time. */
static void await_other_ranks(void)
{
	enum { PAUSE_NS = 20000000, MOST_PAUSES = 250 };
	int pauses = 0;

	if (!hl_destination.is_root || hl_destination.self.job.rank != 0 ||
	    !hl_run_env_ranks_share_name(HL_SETTING_TEXT(OUTPUT_NAME)))
		return;
	for (int rank = 1; rank < hl_destination.self.job.rank_count && pauses < MOST_PAUSES; rank++) {
		if (HL_SETTING(FILTER_RANKS) && !hl_ranks_include(HL_SETTING_TEXT(FILTER_RANKS), rank))
			continue;
		while (!has_ended(rank) && pauses++ < MOST_PAUSES)
			hl_sys_sleep(PAUSE_NS);
	}
}

static bool has_something_to_report(void)
{
	struct hl_strbuf text = HL_TEXT(path);

	hl_run_env_procs_folder(&hl_destination.run, &text);
	return !hl_destination.is_left_out || hl_sys_exists(path);
}

static void say_reporter_failed(const char *file, const struct hl_subprocess *child)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, "cannot write ");
	hl_message_add_path(&text, file);
	if (!child->program) {
		hl_strbuf_add(&text, ": heapline-report is neither with the library nor on PATH");
	} else if (child->error) {
		hl_strbuf_add(&text, ": cannot run ");
		hl_strbuf_add_shell_word(&text, hl_hidden_path(child->program));
		hl_message_add_cause(&text, child->error);
	} else if (WIFSIGNALED(child->status)) {
		hl_strbuf_format(&text, ": heapline-report was ended by signal %d", WTERMSIG(child->status));
	} else {
		hl_strbuf_format(&text, ": %s",
		                 *child->last_line ? child->last_line : "heapline-report failed");
	}
	hl_message_end(&text);
}

/* Returns the exports that heapline-report wrote, which may be some even if it failed. */
static unsigned run_reporter(unsigned exports)
{
	uint64_t before[HL_EXPORT_COUNT];
	unsigned written = 0;

	for (int i = 0; i < HL_EXPORT_COUNT; i++)
		before[i] = hl_file_id_at(path_of(i)).inode;
	const struct hl_subprocess *child = hl_reporter_run(hl_destination.record, exports);
	bool succeeded = child->program && !child->error && !child->status;
	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		uint64_t after = exports & 1U << i ? hl_file_id_at(path_of(i)).inode : 0;
		written |= after && (succeeded || after != before[i]) ? 1U << i : 0;
	}
	if (written != exports)
		say_reporter_failed(path_of(__builtin_ctz(exports & ~written)), child);
	return written;
}

static void write_all(void)
{
	unsigned written = 0, delegated = 0;

	if (by_reporter || hl_destination.is_left_out)
		await_other_ranks();
	if (!has_something_to_report())
		return;
	/* A newer run of this name must wait, or it would take these files for its own. */
	hl_destination_hold();
	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		if (!(wanted & 1U << i))
			continue;
		int result = hl_export_may_replace(&hl_exports[i], path_of(i)) ? 0 : -EEXIST;
		if (result == 0 && !hl_exports[i].flag)
			result = write_config(path);
		if (result < 0)
			hl_say_not_written(path, result);
		else
			*(hl_exports[i].flag ? &delegated : &written) |= 1U << i;
	}
	if (delegated)
		written |= run_reporter(delegated);
	if (written)
		hl_exports_list(hl_destination.record, written);
	hl_destination_release();
}

/* Whether this process writes exports. Those in run.procs are covered by the exports of the run's first
 * process. */
static bool has_name_of_its_own(void)
{
	return wanted && hl_destination.kind == HL_DESTINATION_NAMED &&
	       !(hl_destination.run.flags & HL_RUN_ROOT_IS_RANK);
}

void hl_outputs_finish(void)
{
	struct hl_record record;

	if (!has_name_of_its_own())
		return;
	int result = hl_destination_is_unreachable() ? -EXDEV
	                                             : hl_record_read_owner(hl_destination.record, &record);
	if (hl_destination.is_root &&
	    (result == -EXDEV || result == -EPERM || result == -EACCES || result == -EMFILE))
		hl_say_not_written(path_of(__builtin_ctz(wanted)), result);
	if (result < 0 || !hl_destination_owns(&record))
		return;
	record.peak_bytes = (uint64_t)HL_LOAD(hl_peak.bytes);
	if (hl_destination.is_root || hl_is_noteworthy(&record))
		hl_exit_guard_run(write_all);
}

/* Whether the filters excluded every process. That is unknown for a rank, and for an output name with a %
 * pattern, whose files could be anywhere. */
static bool has_matched_nothing(void)
{
	return hl_destination.is_root && hl_destination.kind == HL_DESTINATION_NAMED &&
	       hl_destination.self.job.rank < 0 && !strchr(HL_SETTING_TEXT(OUTPUT_NAME), '%') &&
	       !has_something_to_report() && !hl_sys_exists(hl_destination.record);
}

/* A destructor, since heapline registers no exit handlers in a process that a filter excludes. */
__attribute__((destructor)) void hl_outputs_finish_left_out(void)
{
	static bool has_finished;

	if (!hl_destination.is_left_out || hl_destination.self.pid != hl_sys_getpid() ||
	    __atomic_exchange_n(&has_finished, true, __ATOMIC_RELAXED))
		return;
	hl_destination_follow();
	if (has_matched_nothing())
		hl_message("no process has matched the filter, so nothing was recorded");
	else if (has_name_of_its_own() && !hl_destination_has_rival())
		hl_exit_guard_run(write_all);
}
