#include "report/analyse/view/caveats.h"

#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

/* A sentence on how recent the figures are, for a process that did not come to an orderly exit. */
static const char *describe_last_figures(const struct hl_process *process)
{
	bool is_current = process->profile.path && !process->profile.stale;

	if (process->exit_state == HL_EXIT_REPLACED)
		return "The figures end there.";
	if (is_current && process->exit_state == HL_EXIT_RUNNING)
		return process->pack ? "The figures are those of that moment."
		                     : "The figures are those of this moment.";
	if (is_current || process->exit_state == HL_EXIT_EXITED)
		return "The figures reach to its last allocation.";
	return hl_process_awaits_interim_record(process) ? "The figures are those of its start."
	                                                 : "The figures are those of its last snapshot.";
}

static void add_exit_state(const struct hl_process *process, struct hl_string_list *caveats)
{
	enum hl_end end = hl_end_of(process);

	if (process->never_seen) {
		hl_string_list_add(caveats,
		                   "heapline never saw this program, or could not write: there is only the "
		                   "record from before its start.");
		hl_string_list_add(
			caveats,
			"It may be static or setuid, have ended as it was loaded, or have met a full disk.");
		return;
	}
	if (end == HL_END_EXITED && hl_end_is_orderly(process))
		return;
	char *text = hl_end_sentence(process);
	if (end == HL_END_UNKNOWN)
		hl_append(&text, " Whether it is still running on %s or was killed cannot be seen from here.",
		          process->record.host);
	else
		hl_append(&text, " %s", describe_last_figures(process));
	HL_PUSH(*caveats, text);
	if (end == HL_END_REPLACED && process->successor_unseen)
		hl_string_list_add(caveats,
		                   "The program after exec was not seen: it may be static or setuid, "
		                   "have a cleared environment, or have lost the permission to write.");
}

/* A row's caveat is made more exact where the profile tells the cause. */
static void add_losses(const struct hl_view *view, struct hl_string_list *caveats)
{
	const struct hl_quality *quality = &view->quality;
	const char *scope = view->sum_count ? " in some processes" : "";

	for (const struct hl_loss_row *loss = NULL;
	     (loss = hl_loss_next(quality->losses, quality->flags, loss));) {
		if (loss->losses == HL_LOSS_FILE)
			hl_string_list_add(caveats, "%s (%s).", loss->caveat,
			                   quality->loss_errno ? strerror((int)quality->loss_errno)
			                                       : "cause unknown");
		else if (loss->flags == HL_FLAG_PARTIAL && !hl_view_setting(view, HL_OPT_C_MALLOC))
			hl_string_list_add(caveats, "The heap was not recorded%s (c:malloc=false).", scope);
		else if (loss->flags == HL_FLAG_PARTIAL && !hl_view_setting(view, HL_OPT_PYTHON_RAW))
			hl_string_list_add(
				caveats,
				"What Python's raw allocator gave is in no figure%s (python:raw=false), "
				"nor is what a thread allocated with recording off.",
				scope);
		else
			hl_string_list_add(caveats, "%s", loss->caveat);
	}
}

static void add_recording_modes(const struct hl_view *view, struct hl_string_list *caveats)
{
	const char *scope = view->sum_count ? " in some processes" : "";
	uint32_t flags = view->quality.flags;

	if (flags & HL_FLAG_SAMPLED && view->data)
		hl_string_list_add(
			caveats,
			"Stacks were sampled: the figures of places, threads and tags are estimated. %s",
			view->quality.sum_is_estimate ? "So are the sums of peak and live bytes, as they "
							"leave out what children inherited."
						      : "The totals are exact.");
	if (hl_view_setting(view, HL_OPT_STACK_MODE) == HL_STACK_NONE)
		hl_string_list_add(caveats, "Call stacks were off%s (stack:mode=none).", scope);
	if (flags & HL_FLAG_TAGS_LOST)
		hl_string_list_add(
			caveats,
			"Some tags were not stored, so the enclosing ones have their costs. They were too "
			"deep or too many, or came while heapline was interrupted.");
}

/* What the library gave up to stay within its quota. */
static void add_quota_savings(uint32_t flags, struct hl_string_list *caveats)
{
	static const struct {
		enum hl_profile_flag flag;
		const char *text;
	} savings[] = {
		{ HL_FLAG_SHORTENED,
		  "Some stacks have \"" HL_GAP_LABEL "\". Their blamed lines are exact, but the figures of "
		  "callers are lower bounds, and filters and suppressions cannot match what is left out." },
		{ HL_FLAG_CELLS_SHARED, "Some of those have no thread or tag." },
		{ HL_FLAG_THREADS_FOLDED, "Later threads share names, with * for numbers." },
		{ HL_FLAG_TAGS_FOLDED, "Later tags share names, with * for numbers." },
		{ HL_FLAG_UNLISTED, "Some code has no name or no lines." },
		{ HL_FLAG_DUMPS_THINNED, "Some dumps were dropped." },
	};
	char *text = hl_copy("heapline recorded less, to stay within stack:memory. Totals are exact.");

	for (size_t i = 0; i < HL_COUNT_OF(savings); i++)
		if (flags & savings[i].flag)
			hl_append(&text, " %s", savings[i].text);
	if (flags & HL_FLAGS_OF_QUOTA)
		hl_string_list_add(caveats, "%s To record more, raise stack:memory.", text);
	free(text);
}

static void add_python(const struct hl_view *view, struct hl_string_list *caveats)
{
	bool has_objects = hl_view_setting(view, HL_OPT_PYTHON_OBJ);
	bool has_mem = hl_view_setting(view, HL_OPT_PYTHON_MEM);

	if (view->quality.flags & HL_FLAG_PYTHON_JIT)
		hl_string_list_add(
			caveats,
			"Some code ran under a JIT. If it is Python's own, lines within loops may be "
			"wrong: run with PYTHON_JIT=0.");
	if (view->quality.flags & HL_FLAG_SECOND_PYTHON)
		hl_string_list_add(caveats, HL_SECOND_PYTHON ".");
	if (view->data->python.is_read && !(has_objects && has_mem))
		hl_string_list_add(caveats, "Python's small blocks are %s (%s).",
		                   has_objects || has_mem ? "counted only in part"
		                                          : "not counted, and their arenas are mappings",
		                   has_objects ? "python:mem=false"
		                   : has_mem   ? "python:obj=false"
		                               : "python:obj=false, python:mem=false");
}

/* Says what the estimated pages are, and names the allocators that are known to be behind them. */
static void add_estimate(const struct hl_view *view, struct hl_string_list *caveats)
{
	char *text =
		hl_copy("Estimated pages lie outside the heap, and go to the line that ran as they grew. "
	                "They stay with it if the allocator keeps or reuses them after a free.");

	for (size_t i = 0; i < view->data->allocators.count; i++) {
		const struct hl_allocator_entry *allocator = &view->data->allocators.items[i];
		if (allocator->outcome != HL_ALLOCATOR_HOOKED)
			hl_append(&text, " The %s in %s is not hooked, as %s.", allocator->family,
			          allocator->binary, hl_outcome_rows[allocator->outcome].cause);
	}
	HL_PUSH(*caveats, text);
}

/* An allocator that the program hardly used is not worth a line. */
static void add_allocators(const struct hl_view *view, struct hl_string_list *caveats)
{
	for (size_t i = 0; view->unseen.most_bytes >= HL_UNSEEN_NOISE && i < view->data->allocators.count;
	     i++) {
		const struct hl_allocator_entry *allocator = &view->data->allocators.items[i];
		if (allocator->outcome != HL_ALLOCATOR_HOOKED)
			hl_string_list_add(caveats, "The blocks of the %s in %s are not counted, as %s.",
			                   allocator->family, allocator->binary,
			                   hl_outcome_rows[allocator->outcome].cause);
	}
}

static int64_t peak_of_all_sites(const struct hl_view *view)
{
	return hl_sites_unfiltered(hl_view_heap(view)).of[HL_COST_HELD_BYTES];
}

static void check_peak(const struct hl_view *view, struct hl_string_list *caveats)
{
	int64_t peak = view->figures[HL_FIGURE_HELD], sites = peak_of_all_sites(view);
	int64_t tolerance = hl_view_peak_error(view);

	/* In a picture, the combined table may stand for the heap. */
	if (!hl_sites_know(hl_view_heap(view), HL_COST_HELD_BYTES) ||
	    hl_view_heap(view) == view->combined.sites || view->comparison == HL_COMPARES_MOMENTS ||
	    (hl_view_is_moment(view) && view->at.asked.kind != HL_AT_PEAK))
		return;
	if (view->old)
		sites = hl_sum(sites, peak_of_all_sites(view->old));
	if (view->quality.peak_moved)
		hl_string_list_add(
			caveats, "The peak rose while the profile was read, so its make-up is approximate.");
	else if (!hl_view_is_sampled(view) && llabs(hl_sum(sites, -peak)) > tolerance)
		hl_string_list_add(caveats,
		                   "The sites add up to %s bytes at the peak, but the peak is %s bytes.",
		                   hl_count(sites).text, hl_count(peak).text);
}

/* The built-in suppressions need the inner frames of a stack. Returns the setting that dropped those, or
 * NULL. */
static const char *setting_that_drops_frames(const struct hl_view *view)
{
	enum { DEPTH_NEEDED = 8 };

	if (hl_view_setting(view, HL_OPT_STACK_MODE) != HL_STACK_BACKTRACE)
		return "stack:mode";
	if (hl_view_setting(view, HL_OPT_STACK_SKIP) > HL_OWN_FRAMES)
		return "stack:skip";
	return hl_view_setting(view, HL_OPT_STACK_DEPTH) < DEPTH_NEEDED ? "stack:depth" : NULL;
}

/* The caveats of one side of a view. `is_live` leaves out those that concern only the peak or the end. */
static void add_own(const struct hl_view *view, bool is_live, struct hl_string_list *caveats)
{
	const struct hl_process *process = view->process;
	int64_t max_rss = view->exit.max_rss_bytes, vmhwm = view->figures[HL_FIGURE_VMHWM];

	if (process && !view->importer && !is_live && (!hl_view_is_moment(view) || view->at.is_end))
		add_exit_state(process, caveats);
	if (process && hl_process_awaits_interim_record(process))
		hl_string_list_add(
			caveats,
			"No snapshot was taken yet: the peak is under 16 MiB, unless none could be written.");
	if (view->quality.rss_is_old && vmhwm >= 0 && !view->importer)
		hl_string_list_add(caveats,
		                   "VmHWM and VmRSS are from an earlier sample. The true VmHWM %s%s.",
		                   max_rss ? "is at most " : "may be far higher",
		                   max_rss ? hl_size(MAX(max_rss, vmhwm)).text : "");
	if (view->at.is_lost)
		hl_string_list_add(caveats,
		                   "That moment was not kept or cannot be read, so another stands in.");
	add_losses(view, caveats);
	add_recording_modes(view, caveats);
	add_quota_savings(view->quality.flags, caveats);
	if (view->inherited_bytes)
		hl_string_list_add(caveats,
		                   "It is a forked child. Peak and live bytes include what it inherited: %s.",
		                   hl_size(view->inherited_bytes).text);
	if (!view->data)
		return;
	if (view->quality.sites_are_stale)
		hl_string_list_add(caveats, "The sites are as of %s s, when the profile was last written.",
		                   hl_seconds(view->sites_ns).text);
	if (!is_live)
		check_peak(view, caveats);
	add_python(view, caveats);
	if (view->combined.sites)
		add_estimate(view, caveats);
	else if (!process || !hl_process_pages(process))
		add_allocators(view, caveats);
	else if (!view->data->tables[HL_SPACE_PAGES])
		hl_string_list_add(caveats, "These figures leave out estimated pages, which reached %s.",
		                   hl_size(hl_process_pages(process)).text);
	if (setting_that_drops_frames(view) && view->figures[HL_FIGURE_LIVE] && !hl_view_is_moment(view) &&
	    !is_live)
		hl_string_list_add(
			caveats,
			"Suppressions miss frames that %s dropped, so the runtime's own blocks may pass "
			"for leaks.",
			setting_that_drops_frames(view));
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		if (view->quality.flags & hl_space_layouts[space].lost_flag)
			hl_string_list_add(caveats, "%s", hl_space_rows[space].lost);
	if (hl_view_setting(view, HL_OPT_OUTPUT_LOOP_SUPPRESS))
		hl_string_list_add(caveats, "Recursion is folded into one turn (output:loop-suppress).");
	if (view->quality.rank_filter)
		hl_string_list_add(caveats, "Only these ranks were recorded: %s (filter:ranks).",
		                   view->quality.rank_filter);
	if (hl_view_setting(view, HL_OPT_INFO_HIDDEN))
		hl_string_list_add(caveats,
		                   "The host, the command line and folders are left out (info:hidden).");
	if (view->quality.frees_moved)
		hl_string_list_add(caveats,
		                   "Threads were freeing each other's blocks while the profile was read, so "
		                   "live figures may be low.");
	hl_string_list_add_all(caveats, &view->data->caveats);
}

void hl_caveats_of(const struct hl_view *view, struct hl_string_list *caveats)
{
	const struct hl_view *old = view->old;
	struct hl_string_list of_old = { 0 };

	if (view->scope == HL_OF_NOTHING || (old && old->scope == HL_OF_NOTHING))
		hl_string_list_add(caveats,
		                   "Only the %s run has this process, so it is compared with nothing.",
		                   view->scope == HL_OF_NOTHING ? "old" : "new");
	if (old && view->comparison == HL_COMPARES_MOMENTS && old->at.is_lost)
		hl_string_list_add(caveats,
		                   "The first moment was not kept or cannot be read, so another stands in.");
	if (view->importer)
		hl_string_list_add(caveats, "%s", view->importer->lacks);
	add_own(view, false, caveats);
	/* What a format lacks names its tool, so it need not be said of both runs. */
	if (old && old->importer && old->importer != view->importer)
		hl_string_list_add(&of_old, "%s", old->importer->lacks);
	if (old && view->comparison == HL_COMPARES_RUNS)
		add_own(old, false, &of_old);
	for (size_t i = 0; i < of_old.count; i++)
		hl_string_list_add(caveats, "Old run: %s", of_old.items[i]);
	hl_string_list_free(&of_old);
}

void hl_caveats_of_live_figures(const struct hl_view *view, struct hl_string_list *caveats)
{
	add_own(view, true, caveats);
}

void hl_caveats_of_no_stacks(const struct hl_view *view, struct hl_string_list *caveats)
{
	const struct hl_process *process = view->process;

	if (view->old)
		hl_string_list_add(caveats,
		                   "Only totals are compared: the %s run has no profile that can be read.",
		                   !process || hl_process_has_profile(process) ? "old" : "new");
	else if (process->bad_profile)
		hl_string_list_add(caveats, "There are no call stacks: its profile cannot be read.");
	else if (process->emptied_profile && !process->never_seen)
		hl_string_list_add(caveats, "There are no call stacks: its profile is empty.");
	else if (!process->never_seen)
		hl_string_list_add(
			caveats,
			"There are no call stacks: the record has no profile of its own beside it. That "
			"was not copied, or the run had --summary-only, or was preloaded by hand without "
			"HEAPLINE_STACK_ENABLED=true, or could not write one: see its stderr.");
}
