/* Valgrind's massif.out. Its snapshots are the start, the moments that the profile kept, the peak, the end,
 * and the spikes between them. */
#include "report/write/exporters.h"

#include "report/util/progress.h"
#include "report/write/export/massif_tree.h"
#include "report/write/single.h"

#include <inttypes.h>
#include <sys/param.h>

enum { SPIKES_PER_PEAK = 8 }; /* a smaller change needs no snapshot of its own */
enum kind { ORDINARY, PEAK, LAST };

struct writer {
	FILE *out;
	const struct hl_details *details;
	struct hl_massif_trees trees;
	struct hl_holder *holders; /* room for one for each site */
	size_t snapshots;
	size_t next_point; /* of the timeline */
	int64_t last_total;
};

static void write_figures(struct writer *writer, uint64_t time_ns, int64_t total, const char *tree)
{
	fprintf(writer->out,
	        "#-----------\nsnapshot=%zu\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRId64
	        "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
	        writer->snapshots++, time_ns / 1000000, total, tree);
	writer->last_total = total;
}

static bool is_far_above(const struct writer *writer, int64_t bytes, int64_t other)
{
	return bytes - other > writer->details->total.of[HL_COST_PEAK_BYTES] / SPIKES_PER_PEAK;
}

/* Spikes come and go between moments. The timeline has their heights, but only for the whole heap. */
static void write_spikes(struct writer *writer, uint64_t until_ns)
{
	const struct hl_details *details = writer->details;

	for (; !details->filter.applied && writer->next_point < details->timeline.count;
	     writer->next_point++) {
		const struct hl_point *point = &details->timeline.items[writer->next_point];
		int64_t highest = (int64_t)MIN(point->heap_max_bytes, INT64_MAX),
			left = (int64_t)MIN(point->heap_bytes, INT64_MAX);
		if (point->time_ns >= until_ns)
			break;
		if (is_far_above(writer, highest, writer->last_total))
			write_figures(writer, point->time_ns, highest, "empty");
		if (is_far_above(writer, writer->last_total, left))
			write_figures(writer, point->time_ns, left, "empty");
	}
}

/* `bytes` is by the index of the site. A size below 0 has no place in the format. */
static void write_snapshot(struct writer *writer, uint64_t time_ns, const int64_t *bytes, enum kind kind)
{
	size_t count = 0, every = (size_t)writer->trees.options->massif_frequency;
	bool has_tree = kind == PEAK || (every && (kind == LAST || writer->snapshots % every == 0));
	int64_t total = 0;

	for (size_t i = 0; i < writer->details->sites.count; i++) {
		if (bytes[i] <= 0)
			continue;
		uint32_t node = hl_stacks_without_skipped(writer->trees.stacks,
		                                          hl_details_site(writer->details, i)->node);
		writer->holders[count++] = (struct hl_holder){ node, .bytes = bytes[i] };
		total = hl_sum(total, bytes[i]);
	}
	write_figures(writer, time_ns, total, kind == PEAK ? "peak" : has_tree ? "detailed" : "empty");
	if (has_tree)
		hl_massif_write_tree(writer->out, &writer->trees, writer->holders, count);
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

static void write_peak(struct writer *writer, uint64_t time_ns)
{
	write_spikes(writer, time_ns);
	write_snapshot_of(writer, time_ns, HL_COST_PEAK_BYTES, PEAK);
}

static void write_run(struct writer *writer, const struct hl_process *view)
{
	const struct hl_history *history = &writer->details->history;
	int64_t *live = hl_alloc(writer->details->sites.count, sizeof *live);
	uint64_t peak_ns = view->record.peak_time_ns, end_ns = MAX(peak_ns, view->record.elapsed_ns);
	bool has_peak = false;

	if (!view->profile.inherited_bytes)
		write_snapshot(writer, 0, live, ORDINARY);
	for (size_t i = 0; i < history->moments.count; i++) {
		const struct hl_moment *moment = &history->moments.items[i];
		if (!has_peak && peak_ns <= moment->time_ns)
			write_peak(writer, peak_ns);
		has_peak |= peak_ns <= moment->time_ns;
		apply_changes(writer->details, i ? moment[-1].change_end : 0, moment->change_end, live);
		write_spikes(writer, moment->time_ns);
		write_snapshot(writer, moment->time_ns, live, ORDINARY);
		end_ns = MAX(end_ns, moment->time_ns);
		hl_progress("Writing snapshots", i, history->moments.count);
	}
	if (!has_peak)
		write_peak(writer, peak_ns);
	write_spikes(writer, end_ns);
	write_snapshot_of(writer, end_ns, HL_COST_LEAKED_BYTES, LAST);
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
	struct hl_string_list notes = { 0 };
	char *description = hl_copy("heapline");

	hl_single_notes(report, &notes);
	if (view->details->difference && bytes_shrunk(view->details))
		hl_string_list_add(&notes, "Stacks that shrank are left out.");
	for (size_t i = 0; i < notes.count; i++)
		hl_append(&description, "%s %s", i ? "" : ".", notes.items[i]);
	fputs("desc: ", out);
	hl_massif_end_line(out, description);
	fputs("cmd: ", out);
	hl_massif_end_line(out, view->merged ? "(several processes)" : hl_process_title(view));
	fputs("time_unit: ms\n", out);
	free(description);
	hl_string_list_free(&notes);
}

int hl_check_massif(struct hl_report *report, struct hl_error *error)
{
	int result = hl_single_check(report, "the massif file", error);

	if (result < 0)
		return result;
	if (!hl_process_knows(hl_single_view(report), HL_COST_PEAK_BYTES))
		return HL_FAIL(error, -ENODATA, "the massif file needs live bytes, which the input lacks");
	const struct hl_details *details = hl_single_view(report)->details;
	if (details->difference && bytes_shrunk(details))
		HL_PUSH(report->remarks, note_on_shrinking(details));
	return 0;
}

void hl_write_massif(struct hl_report *report, FILE *out)
{
	const struct hl_process *view = hl_single_view(report);
	struct writer writer = { out, view->details, hl_massif_trees_new(report),
		                 .holders = hl_alloc(view->details->sites.count, sizeof(struct hl_holder)) };

	write_head(report, out);
	if (has_one_snapshot(view))
		write_snapshot_of(&writer, view->record.peak_time_ns, HL_COST_PEAK_BYTES, PEAK);
	else
		write_run(&writer, view);
	free(writer.holders);
	hl_massif_trees_free(&writer.trees);
}
