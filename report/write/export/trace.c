/* The events of trace:enabled, as CSV. */
#include "report/write/exporters.h"

#include "report/formats/hlprof/trace.h"
#include "report/input/input.h"
#include "report/util/escape.h"
#include "report/util/progress.h"
#include "report/write/labels.h"
#include "report/write/words.h"

#include <inttypes.h>
#include <string.h>

/* The CSV fields of threads and stacks are cached. The stacks' cache is emptied at this size. */
enum { FIELDS_SIZE_LIMIT = 64 << 20 };

struct field {
	uint32_t id;
	char *text;
};

struct trace_writer {
	const struct hl_export *file;
	const struct hl_profile_data *data;
	struct hl_set threads, stacks;
	size_t stacks_size;
};

static int open_trace(const struct hl_view *view, struct hl_trace *trace, char **path, struct hl_error *error)
{
	*trace = (struct hl_trace){ 0 };
	*path = NULL;
	if (view->process->pack)
		return HL_FAIL(error, -EINVAL, "%s has no trace: a pack holds none",
		               hl_process_path(view->process));
	if (view->importer)
		return HL_FAIL(error, -EINVAL, "%s has no trace: it is %s", hl_process_path(view->process),
		               view->importer->name);
	if (!hl_view_setting(view, HL_OPT_TRACE_ENABLED))
		return HL_FAIL(error, -ENOENT, "%s has no trace: record it with -O trace:enabled=true",
		               hl_process_path(view->process));
	*path = hl_input_beside(view->process->profile.path, HL_TRACE_SUFFIX);

	int result = hl_trace_open(trace, *path, error);
	if (result == 0 &&
	    (trace->header.run_id != view->process->profile.run_id || trace->header.pid != view->id.pid ||
	     trace->header.start_unix_ns != view->start_unix_ns))
		return HL_FAIL(error, -ESTALE, "%s is of another process than %s", *path,
		               view->process->profile.path);
	return result;
}

static void remark_on(const struct hl_export *file, const struct hl_trace *trace)
{
	if (trace->header.stop_errno)
		hl_string_list_add(file->remarks, "%s ends early: %s", trace->path,
		                   strerror((int)trace->header.stop_errno));
	if (trace->header.lost_count)
		hl_string_list_add(file->remarks, "%s lacks %" PRIu64 " events", trace->path,
		                   trace->header.lost_count);
	if (trace->header.flags & HL_TRACE_BUFFERED && file->view->quality.sites_are_stale)
		hl_string_list_add(file->remarks, "%s may lack its last events", trace->path);
}

int hl_check_trace(const struct hl_export *file)
{
	const struct hl_report_options *options = file->options;
	struct hl_trace trace;
	char *path;

	if (options->merge || options->baselines.count || hl_options_want_moments(options) ||
	    hl_filter_is_set(&options->filter))
		return HL_FAIL(
			file->error, -EINVAL,
			"--trace has all events of one process: it takes no filter, moment, -d or --merge");
	int result = open_trace(file->view, &trace, &path, file->error);
	if (result == 0)
		remark_on(file, &trace);
	hl_trace_close(&trace);
	free(path);
	return result;
}

static void forget(struct hl_set *fields)
{
	for (size_t id = 1; id <= fields->count; id++)
		free(((struct field *)hl_set_at(fields, id))->text);
	hl_set_clear(fields);
}

static void name_threads(struct trace_writer *writer)
{
	const struct hl_threading *threading = writer->data->threading;

	for (size_t i = 0; i < threading->threads.count; i++) {
		const struct hl_thread_group *thread = &threading->threads.items[i];
		for (size_t n = 0; n < thread->ids.count; n++) {
			struct field *field = hl_set_entry(&writer->threads, &thread->ids.items[n]);
			free(field->text);
			field->text = hl_escape_csv_field(thread->pattern ? thread->pattern : thread->name);
		}
	}
}

static char *describe_stack(const struct trace_writer *writer, uint32_t node)
{
	const struct hl_stacks *stacks = writer->file->view->stacks;
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		hl_out_of_memory();
	for (const char *separator = ""; node;
	     node = hl_stacks_node(stacks, node)->parent, separator = " < ") {
		struct hl_label label = hl_label_of(hl_stacks_innermost(stacks, node),
		                                    writer->file->options->text.shorten_templates);
		fprintf(stream, "%s%s%s", separator, label.name, label.where);
		hl_label_free(&label);
	}
	fclose(stream);
	char *field = hl_escape_csv_field(text);
	free(text);
	return field;
}

static const char *stack_of(struct trace_writer *writer, uint32_t recorded)
{
	if (!recorded)
		return "";
	if (recorded >= writer->data->named_nodes.count)
		return "(unknown)";
	if (writer->stacks_size > FIELDS_SIZE_LIMIT) {
		forget(&writer->stacks);
		writer->stacks_size = 0;
	}
	struct field *field = hl_set_entry(&writer->stacks, &writer->data->named_nodes.items[recorded]);
	if (!field->text) {
		field->text = describe_stack(writer, field->id);
		writer->stacks_size += strlen(field->text);
	}
	return field->text;
}

static void write_event(struct trace_writer *writer, const struct hl_trace_event *event, FILE *out)
{
	static const char *const calls[] = { "unknown", "malloc", "realloc", "free",
		                             "mmap",    "mremap", "munmap" };
	uint32_t thread = hl_set_find(&writer->threads, &event->thread);

	fprintf(out, "%" PRIu64 ".%09" PRIu64 ",%d,%s,%s,0x%" PRIx64 ",%" PRIu64 ",%" PRIu64 ",",
	        event->time_ns / 1000000000, event->time_ns % 1000000000, event->tid,
	        thread ? ((struct field *)hl_set_at(&writer->threads, thread))->text : "",
	        calls[event->call < HL_COUNT_OF(calls) ? event->call : 0], event->address, event->size,
	        event->usable_size);
	if (event->old_address)
		fprintf(out, "0x%" PRIx64 ",%" PRIu64, event->old_address, event->old_size);
	else
		fputc(',', out);
	fprintf(out, ",%s\n", stack_of(writer, event->node));
}

int hl_write_trace(const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	struct trace_writer writer = { file, view->data, HL_SET(uint32_t, struct field),
		                       HL_SET(uint32_t, struct field), 0 };
	/* A running process adds events whose stacks are newer than the profile that was read. */
	bool may_outrun_profile = view->end == HL_END_RUNNING && !view->quality.sites_are_stale;
	struct hl_trace_event event;
	struct hl_trace trace;
	char *path;
	int result = open_trace(view, &trace, &path, file->error);

	name_threads(&writer);
	fputs("time_s,tid,thread,call,address,size,usable_size,old_address,old_size,stack\n", file->out);
	while (result >= 0 && !ferror(file->out) &&
	       (result = hl_trace_next(&trace, &event, file->error)) > 0) {
		if (may_outrun_profile && event.node >= view->data->named_nodes.count)
			break;
		write_event(&writer, &event, file->out);
		hl_progress("Writing the trace", trace.events_read, trace.header.event_count);
	}
	forget(&writer.threads);
	forget(&writer.stacks);
	hl_trace_close(&trace);
	free(path);
	return result < 0 ? result : 0;
}
