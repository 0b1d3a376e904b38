#include "report/analyse/unseen_warning.h"

#include "report/analyse/view.h"
#include "report/model/unseen.h"
#include "report/util/figures.h"
#include "report/util/path.h"

#include <string.h>

enum { MOST_MAPPERS = 2, LONGEST_NAME = 60 };

/* A binary whose code called mmap. */
struct mapper {
	const char *module;
	int64_t bytes, bytes_of_function;
	const char *function; /* of its largest mapping */
};

static int by_bytes(const void *a, const void *b)
{
	const struct mapper *one = a, *other = b;

	return (other->bytes > one->bytes) - (other->bytes < one->bytes);
}

/* Mappings are counted in address space, not in resident pages. So any binary that mapped enough is named. */
static void append_mappers(char **text, const struct hl_stacks *stacks, const struct hl_details *mappings,
                           int64_t unseen)
{
	struct hl_set mappers = HL_SET(const char *, struct mapper);

	for (size_t i = 0; i < mappings->sites.count; i++) {
		const struct hl_site *site = hl_details_site(mappings, i);
		const struct hl_frame *frame = site->node ? hl_stacks_innermost(stacks, site->node) : NULL;
		int64_t bytes = site->costs.of[HL_COST_PEAK_BYTES];
		if (!frame || !frame->module)
			continue;
		struct mapper *mapper = hl_set_entry(&mappers, &frame->module);
		mapper->bytes = hl_sum(mapper->bytes, bytes);
		if (bytes > mapper->bytes_of_function) {
			mapper->bytes_of_function = bytes;
			mapper->function = frame->function;
		}
	}
	struct mapper *sorted = mappers.count ? hl_set_at(&mappers, 1) : NULL;
	if (sorted)
		qsort(sorted, mappers.count, sizeof *sorted, by_bytes);
	for (size_t i = 0; i < mappers.count && i < MOST_MAPPERS && sorted[i].bytes >= unseen / 2; i++) {
		const char *function = sorted[i].function;
		size_t length = function ? strcspn(function, "(<") : 0;
		hl_append(text, "%s", i ? " or by " : " It was mapped by ");
		if (length && length <= LONGEST_NAME)
			hl_append(text, "%.*s in ", (int)length, function);
		hl_append(text, "%s", hl_path_name(sorted[i].module));
	}
	if (sorted && sorted->bytes >= unseen / 2)
		hl_append(text, ".");
	hl_set_clear(&mappers);
}

static void append_cause(char **text, struct hl_report *report, struct hl_process *process, int64_t unseen)
{
	bool was_loaded = process->details;

	if (process->profile.flags & HL_FLAG_PARTIAL) {
		hl_append(text, " Recording was off for a part of the run.");
		return;
	}
	if (!hl_process_has_profile(process)) {
		hl_append(text, " A run with stacks tells more.");
		return;
	}
	hl_report_load(report, process);
	const struct hl_details *details = process->details;
	if (details && details->mappings &&
	    details->residency[HL_RESIDENCY_HIGHEST].mapped_bytes >= (uint64_t)unseen / 2)
		append_mappers(text, &report->stacks, details->mappings, unseen);
	if (!was_loaded) {
		hl_details_free(process->details);
		process->details = NULL;
	}
}

static void warn_of_run(struct hl_report *report, struct hl_run *run, const char *prefix)
{
	struct hl_process *worst = NULL;
	struct hl_unseen most = { 0 };
	int64_t count = 0;

	for (struct hl_process *process = run->processes.items;
	     process < run->processes.items + run->processes.count; process++) {
		struct hl_unseen unseen = hl_unseen_of(process, run);
		if (!hl_unseen_is_much(process, unseen.most_bytes))
			continue;
		count++;
		if (unseen.most_bytes > most.most_bytes) {
			most = unseen;
			worst = process;
		}
	}
	if (!worst)
		return;
	bool is_ranked = worst->record.rank >= 0;
	char *text = hl_format(
		"%s%s %d%s%s%s %s %s of memory that heapline did not see, beside a peak heap of %s.", prefix,
		is_ranked ? "rank" : "pid", is_ranked ? worst->record.rank : worst->record.pid,
		worst->program ? " (" : "", worst->program ? worst->program : "", worst->program ? ")" : "",
		most.is_bound ? "may have held up to" : "held", hl_size(most.most_bytes).text,
		hl_size((int64_t)worst->record.peak_bytes).text);
	append_cause(&text, report, worst, most.most_bytes);
	if (count > 1)
		hl_append(&text, " %s more process%s such memory too.", hl_count(count - 1).text,
		          count == 2 ? " has" : "es have");
	hl_notes_add(&report->warnings, "%s", text);
	free(text);
}

void hl_unseen_warn(struct hl_report *report)
{
	warn_of_run(report, &report->run, "");
	warn_of_run(report, &report->baseline, "old run: ");
}
