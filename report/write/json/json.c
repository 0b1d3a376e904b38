/* The document is streamed, one process at a time. Jansson encodes whatever holds text. Sites are only
 * numbers, and so many that they are printed directly. Frames come last, when it is known which are used. */
#include "report/write/exporters.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/view/view.h"
#include "report/util/figures.h"
#include "report/util/progress.h"
#include "report/write/json/indent.h"
#include "report/write/json/objects.h"

#include <inttypes.h>

enum { FORMAT = 1 };

struct writer {
	FILE *out;
	const struct hl_stacks *stacks;
	struct hl_set frames; /* the ids of those in use, in the order of the document */
	bool has_tree;
	struct hl_set nodes; /* of struct tree_node, likewise */
	HL_ARRAY(uint32_t) path;
};

struct tree_node {
	uint32_t node;
	uint32_t parent, frame; /* in the document: an index + 1, or 0 */
	enum hl_marker marker;  /* of its stack */
};

/* fprintf would take most of the time of a large export. */
static void put_text(FILE *out, const char *text)
{
	for (; *text; text++)
		putc_unlocked(*text, out);
}

static void put_number(FILE *out, const char *before, int64_t value)
{
	char digits[24], *start = digits + sizeof digits;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	do
		*--start = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--start = '-';
	put_text(out, before);
	for (; start < digits + sizeof digits; start++)
		putc_unlocked(*start, out);
}

/* A gap is written as a frame. */
static bool is_end(enum hl_marker marker)
{
	return marker && marker != HL_MARKER_GAP;
}

/* These two return the stack's marker. */
static enum hl_marker put_frames(struct writer *writer, uint32_t innermost)
{
	enum hl_marker marker = HL_MARKER_NONE;
	const char *separator = "";

	fputs("\"stack\": [", writer->out);
	for (uint32_t id = innermost; id;) {
		const struct hl_node *node = hl_stacks_node(writer->stacks, id);
		id = node->parent;
		enum hl_marker own = hl_stacks_frame(writer->stacks, node->frame)->marker;
		marker = own ? own : marker;
		if (is_end(own))
			break;
		put_number(writer->out, separator, hl_set_add(&writer->frames, &node->frame) - 1);
		separator = ",";
	}
	fputc(']', writer->out);
	return marker;
}

static enum hl_marker put_node(struct writer *writer, uint32_t innermost)
{
	enum hl_marker marker = HL_MARKER_NONE;
	uint32_t known = 0;

	for (uint32_t id = innermost; id && !known && !is_end(marker);
	     id = hl_stacks_node(writer->stacks, id)->parent) {
		known = hl_set_find(&writer->nodes, &id);
		marker = known ? ((const struct tree_node *)hl_set_at(&writer->nodes, known))->marker
		               : hl_stacks_innermost(writer->stacks, id)->marker;
		if (!known && !is_end(marker))
			HL_PUSH(writer->path, id);
	}
	while (writer->path.count) {
		uint32_t id = writer->path.items[--writer->path.count];
		uint32_t frame = hl_set_add(&writer->frames, &hl_stacks_node(writer->stacks, id)->frame);
		struct tree_node *node = hl_set_entry(&writer->nodes, &id);
		if (hl_stacks_innermost(writer->stacks, id)->marker)
			marker = HL_MARKER_GAP;
		*node = (struct tree_node){ id, known, frame, marker };
		known = (uint32_t)writer->nodes.count;
	}
	if (known)
		put_number(writer->out, "\"node\": ", known - 1);
	else
		put_text(writer->out, "\"node\": null");
	return marker;
}

/* Opens a site's object. */
static void write_stack(struct writer *writer, uint32_t innermost)
{
	static const char *const markers[] = {
		[HL_MARKER_CUT] = "cut",
		[HL_MARKER_BROKEN] = "broken",
		[HL_MARKER_UNRECORDED] = "unrecorded",
		[HL_MARKER_INHERITED] = "inherited",
		[HL_MARKER_NO_SCRIPT] = "outside_python",
		[HL_MARKER_GAP] = "shortened",
	};

	fputc('{', writer->out);
	enum hl_marker marker =
		writer->has_tree ? put_node(writer, innermost) : put_frames(writer, innermost);
	if (marker)
		fprintf(writer->out, ", \"marker\": \"%s\"", markers[marker]);
}

static void write_place(struct writer *writer, struct hl_blame *blame, size_t site)
{
	uint32_t frame = hl_blame_line_frame(blame, hl_blame_line_of(blame, site));

	if (hl_stacks_frame(writer->stacks, frame)->marker)
		put_text(writer->out, ", \"place\": null");
	else
		put_number(writer->out, ", \"place\": ", hl_set_add(&writer->frames, &frame) - 1);
}

static void write_costs(struct writer *writer, const struct hl_details *details, const struct hl_site *site)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		put_text(writer->out, ", \"");
		put_text(writer->out, hl_json_cost_key(cost));
		if (hl_details_know(details, cost))
			put_number(writer->out, "\": ", site->costs.of[cost]);
		else
			put_text(writer->out, "\": null");
	}
	struct hl_costs hidden = hl_details_suppressed_at(details, site->node);
	if (!hl_costs_are_zero(&hidden)) {
		put_number(writer->out, ", \"suppressed_blocks\": ", hidden.of[HL_COST_LEAKED_BLOCKS]);
		put_number(writer->out, ", \"suppressed_bytes\": ", hidden.of[HL_COST_LEAKED_BYTES]);
	}
	fputc('}', writer->out);
}

static void write_sites(struct writer *writer, const struct hl_details *details)
{
	if (!details || !details->sites.count)
		return;

	struct hl_blame *blame = hl_blame_new(writer->stacks, details);
	for (size_t i = 0; i < details->sites.count; i++) {
		fputs(i ? ",\n   " : "\n   ", writer->out);
		write_stack(writer, hl_details_site(details, i)->node);
		write_place(writer, blame, i);
		write_costs(writer, details, hl_details_site(details, i));
		hl_progress("Writing JSON", i, details->sites.count);
	}
	hl_blame_free(blame);
}

static void write_growing(struct writer *writer, const struct hl_details *sites, enum hl_trend_kind kind,
                          const char **separator)
{
	for (const struct hl_details *part = sites; part; part = part->mappings) {
		for (size_t i = 0; i < part->sites.count; i++, *separator = ",") {
			const struct hl_site *site = hl_details_site(part, i);
			fprintf(writer->out, "%s\n   ", *separator);
			write_stack(writer, site->node);
			fprintf(writer->out,
			        ", \"trend\": \"%s\", \"freed_at_exit\": %s, \"mmap\": %s, "
			        "\"bytes_per_s\": %.3f, \"live_bytes\": %" PRId64 "}",
			        hl_trend_name(kind), kind == HL_TREND_FREED ? "true" : "false",
			        part == sites ? "false" : "true",
			        (double)site->costs.of[HL_COST_RATE] / HL_RATE_SECONDS,
			        site->costs.of[HL_COST_LEAKED_BYTES]);
		}
	}
}

static void write_growth(struct writer *writer, const struct hl_growth *growth)
{
	const char *separator = "";

	fprintf(writer->out,
	        ",\n  \"growth\": {\"from_s\": %s, \"to_s\": %s, \"moments\": %zu, \"unseen_bytes_per_s\": "
	        "%.0f, \"sites\": [",
	        hl_seconds(growth->from_ns).text, hl_seconds(growth->to_ns).text, growth->points,
	        growth->unseen_bytes_per_s);
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		write_growing(writer, growth->sites[kind], kind, &separator);
	fputs("]}", writer->out);
}

static void write_if_known(FILE *out, const char *key, int64_t value)
{
	if (value < 0)
		fprintf(out, ", \"%s\": null", key);
	else
		fprintf(out, ", \"%s\": %" PRId64, key, value);
}

static void write_timeline(FILE *out, const struct hl_details *details)
{
	for (size_t i = 0; i < details->timeline.count; i++) {
		const struct hl_point *point = &details->timeline.items[i];
		fprintf(out, "%s\n   {\"time_s\": %" PRIu64 ".%09" PRIu64, i ? "," : "",
		        point->time_ns / 1000000000, point->time_ns % 1000000000);
		write_if_known(out, "heap_bytes", (int64_t)point->heap_bytes);
		write_if_known(out, "heap_max_bytes", (int64_t)point->heap_max_bytes);
		write_if_known(out, "mapped_max_bytes", point->mapped_max_bytes);
		write_if_known(out, "rss_max_bytes", point->rss_max_bytes);
		write_if_known(out, "virtual_max_bytes", point->virtual_max_bytes);
		write_if_known(out, "allocs", (int64_t)point->allocs);
		write_if_known(out, "frees", (int64_t)point->frees);
		fputc('}', out);
	}
}

static void write_sizes(FILE *out, const struct hl_details *details)
{
	const char *separator = "";

	for (uint32_t bucket = 0; bucket < HL_SIZE_BUCKETS; bucket++) {
		if (!details->histograms.sizes[bucket])
			continue;
		fprintf(out,
		        "%s\n   {\"min_bytes\": %" PRIu64 ", \"max_bytes\": %" PRIu64 ", \"allocs\": %" PRId64
		        "}",
		        separator, bucket ? hl_size_bucket_limit(bucket - 1) + 1 : 0,
		        hl_size_bucket_limit(bucket), details->histograms.sizes[bucket]);
		separator = ",";
	}
}

static void write_reallocs(FILE *out, const int64_t *calls)
{
	const char *separator = "";

	for (uint32_t jump = 0; calls && jump < HL_REALLOC_JUMPS; jump++) {
		if (!calls[jump])
			continue;
		put_text(out, separator);
		put_number(out, "\n   {\"old_min_bytes\": ", hl_size_class_first(jump / HL_SIZE_CLASSES));
		put_number(out, ", \"old_max_bytes\": ", hl_size_class_last(jump / HL_SIZE_CLASSES));
		put_number(out, ", \"new_min_bytes\": ", hl_size_class_first(jump % HL_SIZE_CLASSES));
		put_number(out, ", \"new_max_bytes\": ", hl_size_class_last(jump % HL_SIZE_CLASSES));
		put_number(out, ", \"reallocs\": ", calls[jump]);
		fputc('}', out);
		separator = ",";
	}
}

static void write_process(struct writer *writer, const struct hl_report *report,
                          const struct hl_process *view)
{
	const struct hl_details *details = view->details;

	fputs("\n {", writer->out);
	hl_json_dump(writer->out, hl_json_process(report, view), JSON_EMBED);
	if (details && details->growth.sites[HL_TREND_GROWING])
		write_growth(writer, &details->growth);
	fputs(",\n  \"sites\": [", writer->out);
	write_sites(writer, details);
	fputs("],\n  \"mmap_sites\": [", writer->out);
	write_sites(writer, details ? details->mappings : NULL);
	fputs("],\n  \"timeline\": [", writer->out);
	if (details)
		write_timeline(writer->out, details);
	fputs("],\n  \"sizes\": [", writer->out);
	if (details)
		write_sizes(writer->out, details);
	fputs("],\n  \"reallocs\": [", writer->out);
	if (details)
		write_reallocs(writer->out, details->histograms.reallocs);
	fputs("],\n  \"threads\": [", writer->out);
	if (details && details->threading)
		hl_json_write_threads(writer->out, writer->stacks, details);
	fputs("]}", writer->out);
}

static void write_nodes(const struct writer *writer)
{
	for (size_t id = 1; id <= writer->nodes.count; id++) {
		const struct tree_node *node = hl_set_at(&writer->nodes, id);
		put_number(writer->out, id > 1 ? ",\n [" : "\n [", node->frame - 1);
		if (node->parent)
			put_number(writer->out, ",", node->parent - 1);
		else
			put_text(writer->out, ",null");
		fputc(']', writer->out);
	}
}

static void write_frames(const struct writer *writer)
{
	for (size_t id = 1; id <= writer->frames.count; id++) {
		uint32_t frame = *(const uint32_t *)hl_set_at(&writer->frames, id);
		fputs(id > 1 ? ",\n " : "\n ", writer->out);
		hl_json_dump(writer->out, hl_json_frame(hl_stacks_frame(writer->stacks, frame)), 0);
	}
}

static void write_document(struct hl_report *report, FILE *out, bool has_tree)
{
	struct writer writer = { .out = out,
		                 .stacks = &report->stacks,
		                 .frames = HL_SET(uint32_t, uint32_t),
		                 .has_tree = has_tree,
		                 .nodes = HL_SET(uint32_t, struct tree_node) };
	size_t count;
	struct hl_subject *subjects = hl_view_subjects(report, &count);

	fprintf(out, "{\"format\": %d,\n\"processes\": [", FORMAT);
	for (size_t i = 0; i < count && !ferror(out); i++) {
		fputs(i ? "," : "", out);
		write_process(&writer, report, hl_view_open(report, &subjects[i]));
		hl_view_close(report, &subjects[i]);
	}
	if (has_tree) {
		fputs("],\n\"nodes\": [", out);
		write_nodes(&writer);
	}
	fputs("],\n\"frames\": [", out);
	write_frames(&writer);
	fputs("],\n\"warnings\": ", out);
	hl_json_dump(out, hl_json_warnings(report), 0);
	if (report->verdicts.count) {
		fputs(",\n\"budgets\": ", out);
		hl_json_dump(out, hl_json_budgets(&report->verdicts), 0);
	}
	fputs("}\n", out);
	hl_set_clear(&writer.frames);
	hl_set_clear(&writer.nodes);
	free(writer.path.items);
}

static bool is_on(struct hl_report *report, int flag, enum hl_option_id recorded)
{
	if (flag >= 0)
		return flag;
	return hl_process_setting(hl_view_open(report, hl_view_main_subject(report)), recorded);
}

void hl_write_json(struct hl_report *report, FILE *out)
{
	FILE *indented =
		is_on(report, report->options.indent, HL_OPT_OUTPUT_INDENT) ? hl_json_indent_open(out) : NULL;

	write_document(report, indented ? indented : out,
	               is_on(report, report->options.stack_tree, HL_OPT_OUTPUT_STACK_TREE));
	if (indented)
		fclose(indented);
}
