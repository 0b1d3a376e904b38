#include "report/analyse/view/unseen_warning.h"

#include "report/model/footprint.h"
#include "report/model/unseen.h"
#include "report/util/figures.h"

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

	return HL_COMPARE(other->bytes, one->bytes);
}

/* Mappings are counted in address space, not in resident pages. So the binaries that mapped at least half
 * of the unseen bytes are named as likely causes. */
static void append_mappers(char **text, const struct hl_stacks *stacks, const struct hl_site_table *mappings,
                           int64_t unseen)
{
	struct hl_set mappers = HL_SET(const char *, struct mapper);

	for (size_t i = 0; i < mappings->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(mappings, i);
		const struct hl_frame *frame = site->node ? hl_stacks_innermost(stacks, site->node) : NULL;
		int64_t bytes = site->costs.of[HL_COST_HELD_BYTES];
		if (!frame || !frame->module)
			continue;
		struct mapper *mapper = hl_set_entry(&mappers, &frame->module);
		mapper->bytes = hl_sum(mapper->bytes, bytes);
		if (bytes > mapper->bytes_of_function) {
			mapper->bytes_of_function = bytes;
			mapper->function = frame->function;
		}
	}
	if (!mappers.count)
		return;
	struct mapper *sorted = hl_set_at(&mappers, 1);
	qsort(sorted, mappers.count, sizeof *sorted, by_bytes);
	for (size_t i = 0; i < mappers.count && i < MOST_MAPPERS && sorted[i].bytes >= unseen / 2; i++) {
		const char *function = sorted[i].function;
		size_t length = function ? strcspn(function, "(<") : 0;
		hl_append(text, "%s", i ? " or by " : " It was mapped by ");
		if (length && length <= LONGEST_NAME)
			hl_append(text, "%.*s in ", (int)length, function);
		hl_append(text, "%s", hl_path_name(sorted[i].module));
	}
	if (sorted->bytes >= unseen / 2)
		hl_append(text, ".");
	hl_set_clear(&mappers);
}

static void append_cause(char **text, struct hl_report *report, struct hl_process *process, int64_t unseen)
{
	if (process->profile.flags & HL_FLAG_PARTIAL) {
		hl_append(text, " Recording was off for a part of the run.");
		return;
	}
	if (hl_process_pages(process))
		return;
	if (!hl_process_has_profile(process)) {
		hl_append(text, " A run with stacks tells more.");
		return;
	}
	const struct hl_profile_data *data = hl_report_peek_at_profile(report, process);
	if (data && data->tables[HL_SPACE_MAPPINGS] &&
	    data->residency[HL_RESIDENCY_HIGHEST].mapped_bytes >= (uint64_t)unseen / 2)
		append_mappers(text, &report->stacks, data->tables[HL_SPACE_MAPPINGS], unseen);
}

/* Among the `count` processes with much unseen memory, the one with the most. */
struct worst {
	struct hl_process *process;
	struct hl_unseen unseen;
	int64_t bytes, count;
};

static void consider(struct worst *worst, struct hl_process *process, struct hl_unseen unseen, int64_t bytes)
{
	if (!hl_unseen_is_much(bytes, hl_process_weight(process), process->importer))
		return;
	worst->count++;
	if (bytes > worst->bytes)
		*worst = (struct worst){ process, unseen, bytes, worst->count };
}

/* Frees `text`. */
static void warn(struct hl_report *report, const char *prefix, const struct worst *worst, char *text)
{
	const struct hl_record *record = &worst->process->record;
	char *name = hl_format("%s %d", record->rank >= 0 ? "rank" : "pid",
	                       record->rank >= 0 ? record->rank : record->pid);

	if (worst->process->program)
		hl_append(&name, " (%s)", worst->process->program);
	if (worst->count > 1)
		hl_append(&text, " The same is true of %s more process%s.", hl_count(worst->count - 1).text,
		          worst->count == 2 ? "" : "es");
	hl_string_list_add(&report->warnings, "%s%s %s", prefix, name, text);
	free(name);
	free(text);
}

static void warn_of_run(struct hl_report *report, struct hl_run *run, const char *prefix)
{
	struct worst own = { 0 }, parent = { 0 };

	for (size_t i = 0; i < run->processes.count; i++) {
		struct hl_process *process = &run->processes.items[i];
		struct hl_unseen unseen = hl_unseen_of(process);
		consider(&own, process, unseen, unseen.most_bytes - hl_process_pages(process));
		consider(&parent, process, unseen, unseen.child_bytes);
	}
	if (own.process) {
		bool is_early = hl_process_awaits_interim_record(own.process);
		char *text =
			hl_format("%s %s of memory that heapline did not see, beside a peak heap of %s%s",
		                  own.unseen.is_estimate ? "may have held about" : "held",
		                  hl_size(own.bytes).text, is_early ? "under " : "",
		                  hl_size(is_early ? HL_FIRST_INTERIM_RECORD_BYTES
		                                   : (int64_t)own.process->record.peak_bytes)
		                          .text);
		if (hl_process_pages(own.process))
			hl_append(&text, " and %s of estimated pages",
			          hl_size(hl_process_pages(own.process)).text);
		hl_append(&text, ".");
		append_cause(&text, report, own.process, own.bytes);
		warn(report, prefix, &own, text);
	}
	if (parent.process) {
		char *child = hl_unseen_describe_child(parent.process);
		warn(report, prefix, &parent,
		     hl_format("%s. It may be static or setuid, or have a cleared environment.", child));
		free(child);
	}
}

void hl_unseen_warn(struct hl_report *report)
{
	warn_of_run(report, &report->run, "");
	warn_of_run(report, &report->baseline, "old run: ");
}
