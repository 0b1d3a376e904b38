/* Valgrind's massif.out. Its snapshots are the start, the moments that the profile kept, the peak, the end,
 * and the spikes between them. */
#include "report/write/exporters.h"

#include "report/util/escape.h"
#include "report/util/path.h"
#include "report/util/progress.h"
#include "report/write/callers.h"
#include "report/write/labels.h"
#include "report/write/words.h"

#include <inttypes.h>
#include <sys/param.h>

enum { SPIKES_PER_PEAK = 8 }; /* a spike below 1/8 of the peak gets no snapshot */
enum { DEEPEST_INDENT = 200 };
enum snapshot_kind { ORDINARY, PEAK, LAST };

/* A stack that holds more than 0 bytes. */
struct holder {
	uint32_t node, label;
	int64_t bytes;
};

/* A node of a snapshot's tree. Its holders are at the frames of its children, or at node 0. */
struct massif_branch {
	struct holder *holders;
	size_t count;
	int64_t bytes;
	uint32_t label, depth;
	size_t joined; /* if not 0, it stands for this many branches below the threshold */
};

/* The branches that are still to be written, the next one last. Call stacks are too deep for recursion. */
struct waiting {
	struct massif_branch *items;
	size_t count, capacity;
};

struct label {
	const char *text;
	uint64_t address; /* of the first frame that had it */
};

struct massif_writer {
	FILE *out;
	const struct hl_profile_data *data;
	const struct hl_site_table *heap;
	const struct hl_report_options *options;
	const struct hl_stacks *stacks;
	struct hl_stack_memo callers;
	struct hl_strings texts;
	struct hl_set labels;   /* frames that read the same, as those of a template do, share one */
	uint32_t *label_ids;    /* by frame */
	struct holder *holders; /* room for one for each site */
	size_t snapshots;
	size_t next_point; /* of the timeline */
	int64_t last_total;
};

/* Writes the rest of a line. To ms_print, a '#' anywhere starts a comment, so it becomes a sharp sign. */
static void end_line(FILE *out, const char *text)
{
	char *printable = hl_escape_unprintable(text, SIZE_MAX);

	for (const char *at = printable; *at; at++) {
		if (*at == '#')
			fputs("♯", out);
		else
			putc_unlocked(*at, out);
	}
	fputc('\n', out);
	free(printable);
}

static uint32_t label_of(struct massif_writer *writer, uint32_t node)
{
	const struct hl_frame *frame = hl_stacks_innermost(writer->stacks, node);
	uint32_t *id = &writer->label_ids[hl_stacks_node(writer->stacks, node)->frame];

	if (*id)
		return *id;
	char *text = hl_function_name(frame, writer->options->text.shorten_templates);
	if (frame->file && frame->line)
		hl_append(&text, " (%s:%u)", hl_path_source_name(frame->file), frame->line);
	else if (frame->file || frame->module)
		hl_append(&text, " (in %s)", frame->file ? frame->file : frame->module);
	const char *kept = hl_intern_and_free(&writer->texts, text);
	size_t known = writer->labels.count;
	*id = hl_set_add(&writer->labels, &kept);
	if (*id > known)
		((struct label *)hl_set_at(&writer->labels, *id))->address = frame->address;
	return *id;
}

static int by_label(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	return HL_COMPARE(a->label, b->label);
}

static int smallest_first(const void *left, const void *right)
{
	const struct massif_branch *a = left, *b = right;

	return a->bytes != b->bytes ? HL_COMPARE(a->bytes, b->bytes) : HL_COMPARE(b->label, a->label);
}

/* Adds the children of a branch to `waiting`, and returns their number. */
static size_t add_children(struct massif_writer *writer, const struct massif_branch *parent,
                           double least_bytes, struct waiting *waiting)
{
	struct holder *next = parent->holders, *end = next + parent->count;
	struct massif_branch small = { .depth = parent->depth + 1 };
	size_t first = waiting->count;

	for (struct holder *holder = next; holder < end; holder++) { /* each moves one frame outwards */
		holder->label = holder->node ? label_of(writer, holder->node) : 0;
		holder->node = holder->node ? hl_callers_next(&writer->callers, holder->node) : 0;
	}
	hl_sort(next, parent->count, sizeof *next, by_label);
	while (next < end) {
		struct massif_branch child = { next, .label = next->label, .depth = parent->depth + 1 };
		for (; next < end && next->label == child.label; next++, child.count++)
			child.bytes = hl_sum(child.bytes, next->bytes);
		if (child.label && (double)child.bytes >= least_bytes) {
			HL_PUSH(*waiting, child);
		} else if (child.label) {
			small.bytes = hl_sum(small.bytes, child.bytes);
			small.joined++;
		}
	}
	if (small.joined)
		HL_PUSH(*waiting, small);
	hl_sort(waiting->items + first, waiting->count - first, sizeof small, smallest_first);
	return waiting->count - first;
}

static void write_branch(const struct massif_writer *writer, const struct massif_branch *branch,
                         size_t children)
{
	FILE *out = writer->out;
	const struct label *label = branch->label ? hl_set_at(&writer->labels, branch->label) : NULL;

	fprintf(out, "%*sn%zu: %" PRId64 " ", (int)MIN(branch->depth, DEEPEST_INDENT), "", children,
	        branch->bytes);
	if (label) {
		fprintf(out, "0x%" PRIX64 ": ", label->address);
		end_line(out, label->text);
	} else if (branch->joined) {
		fprintf(out, "in %zu place%s below massif's threshold (%.2f%%)\n", branch->joined,
		        branch->joined == 1 ? "," : "s, all", writer->options->massif_threshold);
	} else {
		fputs("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n", out);
	}
}

/* Writes the tree of the first `count` holders, from the allocator out to its callers, and uses them up. */
static void write_tree(struct massif_writer *writer, size_t count, int64_t total)
{
	struct massif_branch root = { writer->holders, count, .bytes = total };
	struct waiting waiting = { 0 };
	double least_bytes = (double)total * writer->options->massif_threshold / 100;

	HL_PUSH(waiting, root);
	while (waiting.count) {
		struct massif_branch branch = waiting.items[--waiting.count];
		write_branch(writer, &branch,
		             branch.count ? add_children(writer, &branch, least_bytes, &waiting) : 0);
	}
	free(waiting.items);
}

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

/* `bytes` is by the index of the site. The format cannot hold a size below 0. */
static void write_snapshot(struct massif_writer *writer, uint64_t time_ns, const int64_t *bytes,
                           enum snapshot_kind kind)
{
	size_t count = 0, every = (size_t)writer->options->massif_frequency;
	bool has_tree = kind == PEAK || (every && (kind == LAST || writer->snapshots % every == 0));
	int64_t total = 0;

	for (size_t i = 0; i < writer->heap->sites.count; i++) {
		if (bytes[i] <= 0)
			continue;
		uint32_t node = hl_stacks_without_skipped(writer->stacks, hl_sites_at(writer->heap, i)->node);
		writer->holders[count++] = (struct holder){ node, .bytes = bytes[i] };
		total = hl_sum(total, bytes[i]);
	}
	write_figures(writer, time_ns, total, kind == PEAK ? "peak" : has_tree ? "detailed" : "empty");
	if (has_tree)
		write_tree(writer, count, total);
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

/* Skips the changes whose sites a filter has dropped. */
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
	struct hl_string_list caveats = { 0 };
	char *description = hl_copy("heapline");

	hl_words_caveats(file->view, file->options, &caveats);
	if (view->comparison && bytes_shrunk(hl_view_heap(view)))
		hl_string_list_add(&caveats, "Stacks that shrank are left out.");
	for (size_t i = 0; i < caveats.count; i++)
		hl_append(&description, "%s %s", i ? "" : ".", caveats.items[i]);
	fputs("desc: ", out);
	end_line(out, description);
	fputs("cmd: ", out);
	end_line(out, view->scope == HL_OF_SUM ? "(several processes)" : view->labels.title);
	fputs("time_unit: ms\n", out);
	free(description);
	hl_string_list_free(&caveats);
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
		file->out,
		view->data,
		hl_view_heap(view),
		file->options,
		view->stacks,
		hl_callers_new(view->stacks),
		.labels = HL_SET(const char *, struct label),
		.label_ids = hl_alloc(view->stacks->frames.count + 1, sizeof(uint32_t)),
		.holders = hl_alloc(hl_view_heap(view)->sites.count, sizeof(struct holder))
	};

	write_head(file, file->out);
	if (view->scope == HL_OF_SUM || view->comparison || hl_view_is_moment(view))
		write_snapshot_of(&writer, view->held_ns, HL_COST_HELD_BYTES, PEAK);
	else
		write_run(&writer, view);
	free(writer.holders);
	free(writer.label_ids);
	hl_set_clear(&writer.labels);
	hl_strings_free(&writer.texts);
	hl_stack_memo_free(&writer.callers);
	return 0;
}
