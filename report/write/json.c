/* The document is streamed, one process at a time. Jansson encodes whatever holds text. Sites are only
 * numbers, and so many that they are printed directly. Frames come last, when it is known which are used. */
#include "report/write/exporters.h"

#include "report/analyse/caveats.h"
#include "report/util/escape.h"
#include "report/util/figures.h"

#include <inttypes.h>
#include <jansson.h>

enum { FORMAT = 1 };

struct writer {
	FILE *out;
	const struct hl_stacks *stacks;
	struct hl_set frames; /* the ids of those in use, in the order of the document */
};

static json_t *text(const char *string)
{
	if (!string)
		return json_null();
	char *valid = hl_escape_invalid(string);
	json_t *value = json_string(valid);
	free(valid);
	return value;
}

static json_t *seconds(uint64_t nanoseconds)
{
	uint64_t milliseconds = (nanoseconds + 500000) / 1000000;

	return json_real((double)milliseconds / 1000);
}

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)value);
}

static json_t *number_if(bool known, uint64_t value)
{
	return known ? number(value) : json_null();
}

static void set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) != 0)
		hl_out_of_memory();
}

/* Takes the value over. */
static void dump(FILE *out, json_t *value, size_t flags)
{
	if (json_dumpf(value, out,
	               flags | JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(15)) != 0 &&
	    !ferror(out))
		hl_out_of_memory();
	json_decref(value);
}

static void append_notes(json_t *array, const struct hl_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		if (json_array_append_new(array, text(notes->items[i])) != 0)
			hl_out_of_memory();
}

static json_t *caveats(const struct hl_process *process)
{
	struct hl_notes notes = { 0 };
	json_t *array = json_array();

	hl_caveats_of(process, &notes);
	append_notes(array, &notes);
	hl_notes_free(&notes);
	return array;
}

static json_t *process_object(const struct hl_process *process)
{
	const struct hl_record *record = &process->record;
	const struct hl_profile_facts *profile = &process->profile;
	json_t *object = json_object();

	set(object, "command", text(profile->command ? profile->command : process->program));
	set(object, "record", text(process->record_path));
	set(object, "profile", text(process->bad_profile ? NULL : profile->path));
	set(object, "rank", json_integer(record->rank));
	set(object, "host", text(record->host));
	set(object, "pid", json_integer(record->pid));
	set(object, "job", text(record->job));
	set(object, "elapsed_s", seconds(record->elapsed_ns));
	set(object, "allocs", number(record->allocs));
	set(object, "frees", number(record->frees));
	set(object, "peak_heap_bytes", number(record->peak_bytes));
	set(object, "peak_heap_time_s", process->merged ? json_null() : seconds(record->peak_time_ns));
	set(object, "live_heap_at_exit_bytes", number(record->live_bytes));
	set(object, "vmhwm_bytes", json_integer(record->vmhwm_bytes));
	set(object, "vmrss_at_exit_bytes", json_integer(record->vmrss_bytes));
	set(object, "complete", number(record->complete));
	set(object, "state", text(process->merged ? "merged" : hl_fate_name(process->fate)));
	if (process->merged)
		set(object, "merged", number(process->merged));
	set(object, "parent_pid", number_if(profile->parent_pid > 0, (uint64_t)profile->parent_pid));
	set(object, "inherited_bytes", number_if(profile->path, (uint64_t)profile->inherited_bytes));
	set(object, "warnings", caveats(process));
	return object;
}

/* fprintf would take most of the time of a large export. */
static void put_number(FILE *out, const char *before, int64_t value)
{
	char digits[24], *start = digits + sizeof digits;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	do
		*--start = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--start = '-';
	for (; *before; before++)
		putc_unlocked(*before, out);
	for (; start < digits + sizeof digits; start++)
		putc_unlocked(*start, out);
}

static void write_site(struct writer *writer, const struct hl_site *site)
{
	static const char *const keys[HL_COST_COUNT] = {
		[HL_COST_ALLOCS] = ", \"allocs\": ",
		[HL_COST_ALLOCATED_BYTES] = ", \"allocated_bytes\": ",
		[HL_COST_REQUESTED_BYTES] = ", \"requested_bytes\": ",
		[HL_COST_TEMPORARY] = ", \"temporary\": ",
		[HL_COST_PEAK_BYTES] = ", \"peak_bytes\": ",
		[HL_COST_PEAK_BLOCKS] = ", \"peak_blocks\": ",
		[HL_COST_LEAKED_BLOCKS] = ", \"leaked_blocks\": ",
		[HL_COST_LEAKED_BYTES] = ", \"leaked_bytes\": ",
	};
	static const char *const markers[] = {
		[HL_MARKER_CUT] = "cut",
		[HL_MARKER_BROKEN] = "broken",
		[HL_MARKER_UNRECORDED] = "unrecorded",
		[HL_MARKER_INHERITED] = "inherited",
	};
	const char *separator = "", *marker = NULL;

	fputs("{\"stack\": [", writer->out);
	for (uint32_t id = site->node; id;) {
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
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		put_number(writer->out, keys[cost], site->costs.of[cost]);
	fputc('}', writer->out);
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

static void write_process(struct writer *writer, const struct hl_process *process)
{
	const struct hl_details *details = process->details;

	fputs("\n {", writer->out);
	dump(writer->out, process_object(process), JSON_EMBED);
	fputs(",\n  \"sites\": [", writer->out);
	for (size_t i = 0; details && i < details->sites.count; i++) {
		fputs(i ? ",\n   " : "\n   ", writer->out);
		write_site(writer, hl_details_site(details, i));
	}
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
		const struct hl_frame *frame =
			hl_stacks_frame(writer->stacks, *(const uint32_t *)hl_set_at(&writer->frames, id));
		json_t *object = json_object();
		char address[24];
		snprintf(address, sizeof address, "0x%" PRIx64, frame->address);
		set(object, "function", text(frame->function));
		set(object, "file", text(frame->file));
		set(object, "line", number_if(frame->line, frame->line));
		set(object, "module", text(frame->module));
		set(object, "inlined", json_boolean(frame->inlined));
		if (frame->address)
			set(object, "address", text(address));
		fputs(id > 1 ? ",\n " : "\n ", writer->out);
		dump(writer->out, object, 0);
	}
}

void hl_write_json(struct hl_report *report, FILE *out)
{
	struct writer writer = { .out = out,
		                 .stacks = &report->stacks,
		                 .frames = HL_SET(uint32_t, uint32_t) };
	json_t *warnings = json_array();

	fprintf(out, "{\"format\": %d,\n\"processes\": [", FORMAT);
	if (report->options.merge)
		write_process(&writer, hl_report_merged(report));
	for (size_t i = 0; !report->options.merge && i < report->run.processes.count && !ferror(out); i++) {
		struct hl_process *process = &report->run.processes.items[i];
		hl_report_load(report, process);
		fputs(i ? "," : "", out);
		write_process(&writer, process);
		hl_report_unload(report, process);
	}
	fputs("],\n\"frames\": [", out);
	write_frames(&writer);
	fputs("],\n\"warnings\": ", out);
	append_notes(warnings, &report->run.failures);
	append_notes(warnings, &report->run.notes);
	append_notes(warnings, &report->job.warnings);
	dump(out, warnings, 0);
	fputs("}\n", out);
	hl_set_clear(&writer.frames);
}
