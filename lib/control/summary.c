#include "control/summary.h"

#include "base/allocator.h"
#include "base/hidden.h"
#include "base/quota.h"
#include "base/say.h"
#include "base/settings.h"
#include "common/format/space.h"
#include "common/options/units.h"
#include "store/destination.h"
#include "store/message.h"
#include "store/profile_file.h"
#include "track/thread.h"

#include <string.h>

void hl_say_earlier_run(void)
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

void hl_say_damage(void)
{
	static int said_by;
	int pid = hl_destination.self.pid;

	if (__atomic_exchange_n(&said_by, pid, __ATOMIC_RELAXED) != pid)
		hl_message_failure("lost the profile ", hl_destination.profile, -EBADMSG,
		                   "; only the totals are kept");
}

bool hl_is_noteworthy(const struct hl_record *record)
{
	return record->peak_bytes >= hl_trusted.inherited_bytes + HL_SETTING(OUTPUT_CHILD_THRESHOLD);
}

static void say_totals(const struct hl_record *record)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_format(&text, "%lu allocs, %lu frees, peak ", record->allocs, record->frees);
	hl_strbuf_add_size(&text, record->peak_bytes);
	hl_strbuf_add(&text, ", live at exit ");
	hl_strbuf_add_size(&text, record->live_bytes);
	uint64_t pages = hl_profile_exists() ? hl_header->pages.bytes : 0;
	if (hl_matters_beside_heap((int64_t)pages, (int64_t)record->peak_bytes)) {
		hl_strbuf_add(&text, "; outside the heap, a peak of about ");
		hl_strbuf_add_size(&text, pages);
	}
	hl_message_end(&text);
}

static void say_details(void)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, "allocator ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(hl_allocator.object->l_name));
	if (hl_destination.kind != HL_DESTINATION_NONE) {
		hl_strbuf_add(&text, ", record ");
		hl_message_add_path(&text, hl_destination.record);
	}
	if (hl_profile_exists() && *hl_destination.profile) {
		hl_strbuf_format(&text, ", %s profile ", hl_storage.is_mapped ? "mapped" : "unmapped");
		hl_message_add_path(&text, hl_destination.profile);
	}
	hl_message_end(&text);
}

static void say_quota(const char *result)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, "recorded less detail, to stay within stack:memory (");
	hl_strbuf_add_size(&text, hl_quota_size());
	hl_strbuf_format(&text, ")%s", result);
	hl_message_end(&text);
}

static void say_losses(void)
{
	uint32_t losses = hl_trusted.losses;

	if (losses & HL_LOSS_FILE)
		hl_message_failure("cannot grow ", hl_destination.profile, -(int)hl_trusted.loss_errno,
		                   "; some stacks are missing");
	if (losses & HL_LOSS_MEMORY)
		hl_message("ran out of memory for its own tables; some stacks are missing");
	if (losses & HL_LOSS_QUOTA)
		say_quota("; some stacks are missing");
	else if (hl_header->flags & HL_FLAGS_OF_QUOTA)
		say_quota("; the totals are exact");
	if (losses & HL_LOSS_BUSY)
		hl_message("some calls interrupted heapline, as from a signal handler; their stacks are "
		           "missing");
	if (losses & HL_LOSS_FREES)
		hl_message("some calls could not be charged exactly; live and peak bytes of stacks are "
		           "estimates");
}

static void say_lost_record(const struct hl_record *record, int error)
{
	hl_message_failure("cannot write ",
	                   hl_destination.name_error ? HL_SETTING_TEXT(OUTPUT_NAME) : hl_destination.record,
	                   error, "; the record follows");
	struct hl_strbuf text = hl_message_begin_bare();
	hl_record_format(&text, record);
	hl_message_end(&text);
}

/* With %r in the output name, each rank has its own record. Adds a shell pattern that matches them all. */
static bool add_all_ranks(struct hl_strbuf *text)
{
	static HL_LARGE_BSS char part[PATH_MAX];
	const char *pattern = hl_hidden_path(HL_SETTING_TEXT(OUTPUT_NAME)), *rank = strchr(pattern, '%');

	if (!rank || rank[1] != 'r' || strchr(rank + 1, '%'))
		return false;
	struct hl_strbuf before = HL_TEXT(part);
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
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, "for the details, run: heapline-report ");
	if (!has_record || hl_destination.run.moved_to || !add_all_ranks(&text))
		hl_message_add_path(&text, has_record ? hl_destination.record : hl_destination.profile);
	else if (hl_destination.self.job.rank > 0)
		return;
	hl_message_end(&text);
}

void hl_say_summary(const struct hl_record *record, int record_error, int profile_error)
{
	bool is_verbose = HL_SETTING(OUTPUT_VERBOSITY) == HL_VERBOSE;
	bool has_line = hl_destination.is_root || is_verbose || hl_is_noteworthy(record);

	if (hl_destination.kind == HL_DESTINATION_NAMED)
		hl_say_earlier_run();
	if (has_line)
		say_totals(record);
	if (is_verbose)
		say_details();
	if (hl_allocator.is_bypassed && has_line && !record->allocs)
		hl_message("the program has a malloc of its own, which heapline cannot see");
	/* Without a profile, the only sign is that more was freed than allocated. */
	bool frees_unseen_blocks =
		record->frees > record->allocs + hl_trusted.inherited_blocks || hl_threads_sum().live < 0;
	if (has_line && (hl_profile_exists() ? hl_trusted.losses & HL_LOSS_UNSEEN : frees_unseen_blocks))
		hl_message("the program also allocates or frees in ways that heapline cannot see; the "
		           "figures may be far off");
	if (profile_error == -EBADMSG)
		hl_say_damage();
	else if (profile_error)
		hl_message_failure("lost the profile ", hl_destination.profile, profile_error, "");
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
