/* Valgrind's massif.out. Its snapshots are the start, the moments that the profile kept, the peak and the
 * end. */
#include "report/write/exporters.h"

#include "report/util/progress.h"
#include "report/write/massif_tree.h"
#include "report/write/single.h"

#include <inttypes.h>
#include <sys/param.h>

enum kind { ORDINARY, PEAK, LAST };

struct writer {
	FILE *out;
	const struct hl_report_options *options;
	const struct hl_details *details;
	struct hl_fold past_startup;
	struct hl_holder *holders; /* room for one for each site */
	size_t snapshots;
};

/* `bytes` is by the index of the site. A size below 0 has no place in the format. */
static void write_snapshot(struct writer *writer, uint64_t time_ns, const int64_t *bytes, enum kind kind)
{
	size_t count = 0, every = (size_t)writer->options->massif_frequency;
	bool has_tree = kind == PEAK || (every && (kind == LAST || writer->snapshots % every == 0));
	int64_t total = 0;

	for (size_t i = 0; i < writer->details->sites.count; i++) {
		if (bytes[i] <= 0)
			continue;
		writer->holders[count++] =
			(struct hl_holder){ hl_details_site(writer->details, i)->node, bytes[i] };
		total = hl_sum(total, bytes[i]);
	}
	fprintf(writer->out,
	        "#-----------\nsnapshot=%zu\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRId64
	        "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
	        writer->snapshots++, time_ns / 1000000, total,
	        kind == PEAK ? "peak"
	        : has_tree   ? "detailed"
	                     : "empty");
	if (has_tree)
		hl_massif_write_tree(writer->out, &writer->past_startup, writer->options, writer->holders,
		                     count);
}

static void write_snapshot_of(struct writer *writer, uint64_t time_ns, enum hl_cost cost, enum kind kind)
{
	int64_t *bytes = hl_alloc(writer->details->sites.count, sizeof *bytes);

	for (size_t i = 0; i < writer->details->sites.count; i++)
		bytes[i] = hl_details_site(writer->details, i)->costs.of[cost];
	write_snapshot(writer, time_ns, bytes, kind);
	free(bytes);
}

/* A filter has dropped the sites of some changes. */
static void apply_changes(const struct hl_details *details, size_t start, size_t end, int64_t *live)
{
	for (size_t i = start; i < end; i++) {
		const struct hl_change *change = &details->history.changes.items[i];
		uint32_t id = change->is_mapping ? 0 : hl_set_find(&details->sites, &change->site.node);
		if (id)
			live[id - 1] = hl_sum(live[id - 1], change->site.costs.of[HL_COST_LEAKED_BYTES]);
	}
}

static void write_run(struct writer *writer, const struct hl_process *view)
{
	const struct hl_history *history = &writer->details->history;
	int64_t *live = hl_alloc(writer->details->sites.count, sizeof *live);
	uint64_t peak_ns = view->record.peak_time_ns, last_ns = peak_ns;
	bool has_peak = false;

	if (!view->profile.inherited_bytes)
		write_snapshot(writer, 0, live, ORDINARY);
	for (size_t i = 0; i < history->moments.count; i++) {
		const struct hl_moment *moment = &history->moments.items[i];
		if (!has_peak && peak_ns <= moment->time_ns)
			write_snapshot_of(writer, peak_ns, HL_COST_PEAK_BYTES, PEAK);
		has_peak |= peak_ns <= moment->time_ns;
		apply_changes(writer->details, i ? moment[-1].change_end : 0, moment->change_end, live);
		write_snapshot(writer, moment->time_ns, live, ORDINARY);
		last_ns = MAX(last_ns, moment->time_ns);
		hl_progress("Writing snapshots", i, history->moments.count);
	}
	if (!has_peak)
		write_snapshot_of(writer, peak_ns, HL_COST_PEAK_BYTES, PEAK);
	write_snapshot_of(writer, MAX(last_ns, view->record.elapsed_ns), HL_COST_LEAKED_BYTES, LAST);
	free(live);
}

static bool has_one_snapshot(const struct hl_process *view)
{
	return view->merged || view->details->difference || view->at.asked.kind;
}

static int64_t bytes_shrunk(const struct hl_details *details)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < details->sites.count; i++)
		bytes = hl_sum(bytes, MAX(-hl_details_site(details, i)->costs.of[HL_COST_PEAK_BYTES], 0));
	return bytes;
}

static char *note_on_shrinking(const struct hl_details *details)
{
	return hl_format("the massif file has only the stacks that grew: the others shrank by %s",
	                 hl_size(bytes_shrunk(details)).text);
}

static void write_head(struct hl_report *report, FILE *out)
{
	const struct hl_process *view = hl_single_view(report);
	struct hl_notes notes = { 0 };
	char *description = hl_copy("heapline");

	hl_single_notes(report, &notes);
	if (view->details->difference && bytes_shrunk(view->details))
		hl_notes_add(&notes, "Stacks that shrank are left out.");
	for (size_t i = 0; i < notes.count; i++)
		hl_append(&description, "%s %s", i ? "" : ".", notes.items[i]);
	fputs("desc: ", out);
	hl_massif_end_line(out, description);
	fputs("cmd: ", out);
	hl_massif_end_line(out, view->merged ? "(several processes)" : hl_process_title(view));
	fputs("time_unit: ms\n", out);
	free(description);
	hl_notes_free(&notes);
}

int hl_check_massif(struct hl_report *report, struct hl_error *error)
{
	int result = hl_view_check_sites(report, "the massif file", error);

	if (result < 0)
		return result;
	const struct hl_details *details = hl_single_view(report)->details;
	if (details->difference && bytes_shrunk(details))
		HL_PUSH(report->remarks, note_on_shrinking(details));
	return 0;
}

void hl_write_massif(struct hl_report *report, FILE *out)
{
	const struct hl_process *view = hl_single_view(report);
	struct writer writer = { out, &report->options, view->details,
		                 hl_single_past_startup(&report->stacks),
		                 .holders = hl_alloc(view->details->sites.count, sizeof(struct hl_holder)) };

	write_head(report, out);
	if (has_one_snapshot(view))
		write_snapshot_of(&writer, view->record.peak_time_ns, HL_COST_PEAK_BYTES, PEAK);
	else
		write_run(&writer, view);
	free(writer.holders);
	hl_fold_free(&writer.past_startup);
}
