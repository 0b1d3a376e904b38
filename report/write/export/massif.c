/* Valgrind's massif.out. Its snapshots are the start, the moments that the profile kept, the peak, the end,
 * and the spikes between them. */
#include "report/write/exporters.h"

#include "report/util/progress.h"
#include "report/write/export/massif_tree.h"
#include "report/write/words.h"

#include <inttypes.h>
#include <sys/param.h>

enum { SPIKES_PER_PEAK = 8 }; /* a smaller change needs no snapshot of its own */
enum snapshot_kind { ORDINARY, PEAK, LAST };

struct massif_writer {
	FILE *out;
	const struct hl_profile_data *data;
	const struct hl_site_table *heap;
	struct hl_massif_trees trees;
	struct hl_holder *holders; /* room for one for each site */
	size_t snapshots;
	size_t next_point; /* of the timeline */
	int64_t last_total;
};

static void write_figures(struct massif_writer *writer, uint64_t time_ns, int64_t total, const char *tree)
{
	fprintf(writer->out,
	        "#-----------\nsnapshot=%zu\n#-----------\ntime=%" PRIu64 "\nmem_heap_B=%" PRId64
	        "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
	        writer->snapshots++, time_ns / 1000000, total, tree);
	writer->last_total = total;
}

static bool is_far_above(const struct massif_writer *writer, int64_t bytes, int64_t other)
{
	return bytes - other > writer->heap->total.of[HL_COST_HELD_BYTES] / SPIKES_PER_PEAK;
}

/* Spikes come and go between moments. The timeline has their heights, but only for the whole heap. */
static void write_spikes(struct massif_writer *writer, uint64_t until_ns)
{
	for (; !writer->heap->is_filtered && writer->next_point < writer->data->timeline.count;
	     writer->next_point++) {
		const struct hl_point *point = &writer->data->timeline.items[writer->next_point];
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
static void write_snapshot(struct massif_writer *writer, uint64_t time_ns, const int64_t *bytes,
                           enum snapshot_kind kind)
{
	size_t count = 0, every = (size_t)writer->trees.options->massif_frequency;
	bool has_tree = kind == PEAK || (every && (kind == LAST || writer->snapshots % every == 0));
	int64_t total = 0;

	for (size_t i = 0; i < writer->heap->sites.count; i++) {
		if (bytes[i] <= 0)
			continue;
		uint32_t node =
			hl_stacks_without_skipped(writer->trees.stacks, hl_sites_at(writer->heap, i)->node);
		writer->holders[count++] = (struct hl_holder){ node, .bytes = bytes[i] };
		total = hl_sum(total, bytes[i]);
	}
	write_figures(writer, time_ns, total, kind == PEAK ? "peak" : has_tree ? "detailed" : "empty");
	if (has_tree)
		hl_massif_write_tree(writer->out, &writer->trees, writer->holders, count);
}

static void write_snapshot_of(struct massif_writer *writer, uint64_t time_ns, enum hl_cost cost,
                              enum snapshot_kind kind)
{
	int64_t *bytes = hl_alloc(writer->heap->sites.count, sizeof *bytes);

	for (size_t i = 0; i < writer->heap->sites.count; i++)
		bytes[i] = hl_sites_at(writer->heap, i)->costs.of[cost];
	write_snapshot(writer, time_ns, bytes, kind);
	free(bytes);
}

/* A filter has dropped the sites of some changes. */
static void apply_changes(const struct massif_writer *writer, size_t start, size_t end, int64_t *live)
{
	for (size_t i = start; i < end; i++) {
		const struct hl_change *change = &writer->data->history.changes.items[i];
		uint32_t id = hl_sites_find_change(writer->heap, change);
		if (id)
			live[id - 1] = hl_sum(live[id - 1], change->site.costs.of[HL_COST_LIVE_BYTES]);
	}
}

static void write_peak(struct massif_writer *writer, uint64_t time_ns)
{
	write_spikes(writer, time_ns);
	write_snapshot_of(writer, time_ns, HL_COST_HELD_BYTES, PEAK);
}

static void write_run(struct massif_writer *writer, const struct hl_view *view)
{
	const struct hl_history *history = &writer->data->history;
	int64_t *live = hl_alloc(writer->heap->sites.count, sizeof *live);
	uint64_t peak_ns = view->held_ns, end_ns = MAX(peak_ns, view->elapsed_ns);
	bool has_peak = false;

	if (!view->inherited_bytes)
		write_snapshot(writer, 0, live, ORDINARY);
	for (size_t i = 0; i < history->moments.count; i++) {
		const struct hl_moment *moment = &history->moments.items[i];
		if (!has_peak && peak_ns <= moment->time_ns)
			write_peak(writer, peak_ns);
		has_peak |= peak_ns <= moment->time_ns;
		apply_changes(writer, i ? moment[-1].change_end : 0, moment->change_end, live);
		write_spikes(writer, moment->time_ns);
		write_snapshot(writer, moment->time_ns, live, ORDINARY);
		end_ns = MAX(end_ns, moment->time_ns);
		hl_progress("Writing snapshots", i, history->moments.count);
	}
	if (!has_peak)
		write_peak(writer, peak_ns);
	write_spikes(writer, end_ns);
	write_snapshot_of(writer, end_ns, HL_COST_LIVE_BYTES, LAST);
	free(live);
}

static bool has_one_snapshot(const struct hl_view *view)
{
	return view->sum_count || view->labels.difference || hl_view_is_moment(view);
}

static int64_t bytes_shrunk(const struct hl_site_table *heap)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < heap->sites.count; i++)
		bytes = hl_sum(bytes, MAX(-hl_sites_at(heap, i)->costs.of[HL_COST_HELD_BYTES], 0));
	return bytes;
}

static void write_head(const struct hl_export *file, FILE *out)
{
	const struct hl_view *view = file->view;
	struct hl_string_list notes = { 0 };
	char *description = hl_copy("heapline");

	hl_words_notes(file->view, file->options, &notes);
	if (view->comparison && bytes_shrunk(hl_view_heap(view)))
		hl_string_list_add(&notes, "Stacks that shrank are left out.");
	for (size_t i = 0; i < notes.count; i++)
		hl_append(&description, "%s %s", i ? "" : ".", notes.items[i]);
	fputs("desc: ", out);
	hl_massif_end_line(out, description);
	fputs("cmd: ", out);
	hl_massif_end_line(out, view->sum_count ? "(several processes)" : view->labels.title);
	fputs("time_unit: ms\n", out);
	free(description);
	hl_string_list_free(&notes);
}

int hl_check_massif(const struct hl_export *file)
{
	if (!hl_view_knows(file->view, HL_COST_HELD_BYTES))
		return HL_FAIL(file->error, -ENODATA,
		               "the massif file needs live bytes, which the input lacks");
	int64_t shrunk = file->view->comparison ? bytes_shrunk(hl_view_heap(file->view)) : 0;
	if (shrunk)
		hl_string_list_add(file->remarks,
		                   "the massif file has only the stacks that grew: the others shrank by %s",
		                   hl_size(shrunk).text);
	return 0;
}

int hl_write_massif(const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	struct massif_writer writer = {
		file->out, view->data, hl_view_heap(view), hl_massif_trees_new(file->options, view->stacks),
		.holders = hl_alloc(hl_view_heap(view)->sites.count, sizeof(struct hl_holder))
	};

	write_head(file, file->out);
	if (has_one_snapshot(view))
		write_snapshot_of(&writer, view->held_ns, HL_COST_HELD_BYTES, PEAK);
	else
		write_run(&writer, view);
	free(writer.holders);
	hl_massif_trees_free(&writer.trees);
	return 0;
}
