/* Folded stacks, as heaptrack_print writes them: "main (app.c);load (db.c); 42". Stacks that differ only in
 * their lines are one. */
#include "report/write/exporters.h"

#include "report/analyse/startup.h"
#include "report/analyse/view.h"
#include "report/model/fold.h"
#include "report/util/escape.h"
#include "report/util/figures.h"
#include "report/util/path.h"
#include "report/util/progress.h"
#include "report/write/labels.h"

#include <inttypes.h>
#include <string.h>

struct label {
	const char *text;
	uintptr_t may_be_startup; /* wide, as a key has no padding */
};

struct line {
	struct hl_node key; /* the line of the caller, and a label */
	bool past_startup;
	int64_t cost;
};

struct folder {
	bool shorten;
	struct hl_strings strings;
	struct hl_set labels, lines;
};

static char *text_of(const struct hl_frame *frame, bool shorten)
{
	char *raw = !frame->function ? hl_label_of_unnamed(frame)
	            : shorten && frame->standing == HL_STANDING_NATIVE
	                    ? hl_without_template_arguments(frame->function)
	                    : hl_copy(frame->function);

	if (frame->file)
		hl_append(&raw, " (%s)", hl_path_name(frame->file));
	char *text = hl_escape_unprintable(raw, SIZE_MAX);
	for (char *separator = text; (separator = strchr(separator, ';'));)
		*separator = ':';
	free(raw);
	return text;
}

static uint32_t label_of_frame(void *context, const struct hl_frame *frame)
{
	struct folder *folder = context;
	char *text = text_of(frame, folder->shorten);
	struct label label = { hl_intern(&folder->strings, text), hl_frame_may_be_startup(frame) };

	free(text);
	return hl_set_add(&folder->labels, &label);
}

static struct line *line_at(const struct folder *folder, size_t id)
{
	return hl_set_at(&folder->lines, id);
}

static const struct label *label_at(const struct folder *folder, uint32_t id)
{
	return hl_set_at(&folder->labels, id);
}

/* A line starts at main, or at a thread's function. */
static uint32_t line_of_stack(void *context, uint32_t caller, uint32_t label)
{
	struct folder *folder = context;
	bool was_past = caller && line_at(folder, caller)->past_startup;
	bool is_past = was_past || !label_at(folder, label)->may_be_startup;
	uint32_t id =
		hl_set_add(&folder->lines, &(struct hl_node){ is_past == was_past ? caller : 0, label });

	line_at(folder, id)->past_startup = is_past;
	return id;
}

static void write_lines(const struct folder *folder, FILE *out)
{
	HL_ARRAY(uint32_t) labels = { 0 };

	for (size_t id = 1; id <= folder->lines.count; id++) {
		if (!line_at(folder, id)->cost)
			continue;
		for (size_t at = id; at; at = line_at(folder, at)->key.parent)
			HL_PUSH(labels, line_at(folder, at)->key.frame);
		while (labels.count) {
			fputs(label_at(folder, labels.items[--labels.count])->text, out);
			fputc(';', out);
		}
		fprintf(out, " %" PRId64 "\n", line_at(folder, id)->cost);
		hl_progress("Writing stacks", id, folder->lines.count);
	}
	free(labels.items);
}

int hl_check_flamegraph(struct hl_report *report, struct hl_error *error)
{
	int result = hl_view_check_sites(report, "the flame graph", error);

	if (result < 0)
		return result;
	const struct hl_details *details = hl_view_open(report, hl_view_main_subject(report))->details;
	enum hl_cost cost = report->options.flame_cost;
	int64_t hidden = hl_details_suppressed(details).of[cost];
	if (!hl_details_know(details, cost))
		return HL_FAIL(error, -ENODATA,
		               "the flame graph's cost is not known here: choose another with "
		               "--flamegraph-cost-type");
	if (hidden)
		hl_notes_add(&report->remarks, "the flame graph leaves out %s of suppressed blocks",
		             (details->difference ? hl_size_change(hidden) : hl_size(hidden)).text);
	return 0;
}

void hl_write_flamegraph(struct hl_report *report, FILE *out)
{
	const struct hl_details *details = hl_view_open(report, hl_view_main_subject(report))->details;
	struct folder folder = { .shorten = report->options.text.shorten_templates,
		                 .labels = HL_SET(struct label, struct label),
		                 .lines = HL_SET(struct hl_node, struct line) };
	struct hl_fold fold = hl_fold_new(&report->stacks,
	                                  (struct hl_fold_steps){ label_of_frame, line_of_stack }, &folder);

	for (size_t i = 0; i < details->sites.count; i++) {
		const struct hl_site *site = hl_details_site(details, i);
		int64_t cost = hl_details_net_costs(details, site).of[report->options.flame_cost];
		if (cost) {
			struct line *line = line_at(&folder, hl_fold_stack(&fold, site->node));
			line->cost = hl_sum(line->cost, cost);
		}
	}
	write_lines(&folder, out);
	hl_fold_free(&fold);
	hl_set_clear(&folder.lines);
	hl_set_clear(&folder.labels);
	hl_strings_free(&folder.strings);
}
