/* The document is streamed, one process at a time. Jansson encodes whatever holds text. Sites are only
 * numbers, and so many that they are printed directly. Frames come last, when it is known which are used. */
#include "report/write/exporters.h"

#include "report/analyse/view.h"
#include "report/util/figures.h"
#include "report/util/progress.h"
#include "report/write/json_objects.h"

#include <inttypes.h>

enum { FORMAT = 1 };

struct writer {
	FILE *out;
	const struct hl_stacks *stacks;
	struct hl_set frames; /* the ids of those in use, in the order of the document */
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

/* Opens a site's object. */
static void write_stack(struct writer *writer, uint32_t innermost)
{
	static const char *const markers[] = {
		[HL_MARKER_CUT] = "cut",
		[HL_MARKER_BROKEN] = "broken",
		[HL_MARKER_UNRECORDED] = "unrecorded",
		[HL_MARKER_INHERITED] = "inherited",
	};
	const char *separator = "", *marker = NULL;

	fputs("{\"stack\": [", writer->out);
	for (uint32_t id = innermost; id;) {
		const struct hl_node *node = hl_stacks_node(writer->stacks, id);
		id = node->parent;
		marker = markers[hl_stacks_frame(writer->stacks, node->frame)->marker];
		if (marker)
			break;
		put_number(writer->out, separator, hl_set_add(&writer->frames, &node->frame) - 1);
		separator = ",";
	}
	fputc(']', writer->out);
	if (marker)
		fprintf(writer->out, ", \"marker\": \"%s\"", marker);
}

static void write_site(struct writer *writer, const struct hl_details *details, const struct hl_site *site)
{
	write_stack(writer, site->node);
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
	for (size_t i = 0; details && i < details->sites.count; i++) {
		fputs(i ? ",\n   " : "\n   ", writer->out);
		write_site(writer, details, hl_details_site(details, i));
		hl_progress("Writing JSON", i, details->sites.count);
	}
}

static void write_growing(struct writer *writer, const struct hl_details *sites, const char *trend,
                          const char **separator)
{
	for (const struct hl_details *part = sites; part; part = part->mappings) {
		for (size_t i = 0; i < part->sites.count; i++, *separator = ",") {
			const struct hl_site *site = hl_details_site(part, i);
			fprintf(writer->out, "%s\n   ", *separator);
			write_stack(writer, site->node);
			fprintf(writer->out,
			        ", \"trend\": \"%s\", \"mmap\": %s, \"bytes_per_s\": %.3f, \"live_bytes\": "
			        "%" PRId64 "}",
			        trend, part == sites ? "false" : "true",
			        (double)site->costs.of[HL_COST_RATE] / HL_RATE_SECONDS,
			        site->costs.of[HL_COST_LEAKED_BYTES]);
		}
	}
}

static void write_growth(struct writer *writer, const struct hl_growth *growth)
{
	const char *separator = "";

	fprintf(writer->out, ",\n  \"growth\": {\"from_s\": %s, \"to_s\": %s, \"moments\": %zu, \"sites\": [",
	        hl_seconds(growth->from_ns).text, hl_seconds(growth->to_ns).text, growth->points);
	write_growing(writer, growth->sites[HL_TREND_GROWING], "growing", &separator);
	write_growing(writer, growth->sites[HL_TREND_UNCLEAR], "unclear", &separator);
	write_growing(writer, growth->sites[HL_TREND_LEVELLED], "levelled", &separator);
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
		if (!details->sizes[bucket])
			continue;
		fprintf(out,
		        "%s\n   {\"min_bytes\": %" PRIu64 ", \"max_bytes\": %" PRIu64 ", \"allocs\": %" PRId64
		        "}",
		        separator, bucket ? hl_size_bucket_limit(bucket - 1) + 1 : 0,
		        hl_size_bucket_limit(bucket), details->sizes[bucket]);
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
	fputs("]}", writer->out);
}

static void write_frames(const struct writer *writer)
{
	for (size_t id = 1; id <= writer->frames.count; id++) {
		uint32_t frame = *(const uint32_t *)hl_set_at(&writer->frames, id);
		fputs(id > 1 ? ",\n " : "\n ", writer->out);
		hl_json_dump(writer->out, hl_json_frame(hl_stacks_frame(writer->stacks, frame)), 0);
	}
}

void hl_write_json(struct hl_report *report, FILE *out)
{
	struct writer writer = { .out = out,
		                 .stacks = &report->stacks,
		                 .frames = HL_SET(uint32_t, uint32_t) };
	size_t count;
	struct hl_subject *subjects = hl_view_subjects(report, &count);

	fprintf(out, "{\"format\": %d,\n\"processes\": [", FORMAT);
	for (size_t i = 0; i < count && !ferror(out); i++) {
		fputs(i ? "," : "", out);
		write_process(&writer, report, hl_view_open(report, &subjects[i]));
		hl_view_close(report, &subjects[i]);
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
}
