/* The format of callgrind_annotate and KCachegrind. They add up the calls into a function for its inclusive
 * cost. So a call counts only the stacks that first enter the function through it, and a made-up root calls
 * the outermost functions. */
#include "report/write/exporters.h"

#include "report/util/escape.h"
#include "report/write/call_graph.h"
#include "report/write/labels.h"
#include "report/write/words.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static const struct event {
	enum hl_cost cost;
	enum { ALWAYS, IN_WHOLE_RUN, AT_MOMENT } when;
	const char *name, *meaning;
} events[] = {
	{ HL_COST_HELD_BYTES, AT_MOMENT, "Live", "Bytes live" },
	{ HL_COST_HELD_BYTES, IN_WHOLE_RUN, "Peak", "Bytes held at the peak" },
	{ HL_COST_LIVE_BYTES, IN_WHOLE_RUN, "Leaked", "Bytes live at the end" },
	{ HL_COST_ALLOCATED_BYTES, ALWAYS, "Allocated", "Bytes allocated in all" },
	{ HL_COST_ALLOCS, ALWAYS, "Calls", "Allocations" },
	{ HL_COST_TEMPORARY, ALWAYS, "Temporary", "Temporary allocations" },
	{ HL_COST_RESIDENT_BYTES, IN_WHOLE_RUN, "Resident", "Bytes resident at the highest RSS" },
};

enum name_kind { BINARY, SOURCE, FUNCTION, NAME_KINDS };

struct callgrind_writer {
	FILE *out;
	const struct hl_view *view;
	struct hl_call_graph graph;
	struct hl_set numbered[NAME_KINDS];
};

static bool has_event(const struct hl_view *view, const struct event *event)
{
	return event->when != (hl_view_is_moment(view) ? IN_WHOLE_RUN : AT_MOMENT) &&
	       hl_sites_know(hl_view_heap(view), event->cost);
}

/* Uses the format's name compression, with which a name may start with any character. The first use of a
 * number defines it. */
static void write_name(struct callgrind_writer *writer, const char *key, enum name_kind kind,
                       const char *name)
{
	size_t known = writer->numbered[kind].count;
	uint32_t number = hl_set_add(&writer->numbered[kind], &name);

	/* callgrind_annotate takes its own folder off the start of fl=, but not of cfl=, and so would see two
	 * files. */
	if (number > known)
		hl_print_line(writer->out, "%s=(%u) %s%s", key, number,
		              kind == SOURCE && name && *name == '/' ? "/." : "",
		              name && name[strspn(name, " ")] ? name : "???");
	else
		fprintf(writer->out, "%s=(%u)\n", key, number);
}

static void write_function(struct callgrind_writer *writer, uint32_t id, bool is_callee)
{
	static const struct hl_graph_function root = { .key.name = "(all)" };
	const struct hl_graph_function *function = id ? hl_graph_function(&writer->graph, id) : &root;

	write_name(writer, is_callee ? "cob" : "ob", BINARY, function->frame.module);
	write_name(writer, is_callee ? "cfl" : "fl", SOURCE, function->key.file);
	write_name(writer, is_callee ? "cfn" : "fn", FUNCTION, function->key.name);
}

static void write_costs(const struct callgrind_writer *writer, const struct hl_costs *costs)
{
	for (size_t i = 0; i < HL_COUNT_OF(events); i++)
		if (has_event(writer->view, &events[i]))
			fprintf(writer->out, " %" PRId64, costs->of[events[i].cost]);
	fputc('\n', writer->out);
}

static void write_head(const struct hl_export *file, const struct callgrind_writer *writer)
{
	const struct hl_view *view = file->view;
	struct hl_costs total = hl_sites_net_total(hl_view_heap(view));
	struct hl_string_list caveats = { 0 };
	FILE *out = writer->out;

	fputs("# callgrind format\nversion: 1\ncreator: heapline " PACKAGE_VERSION "\n", out);
	if (view->id.pid > 0)
		fprintf(out, "pid: %d\n", view->id.pid);
	hl_print_line(out, "cmd: %s", view->scope == HL_OF_SUM ? "(several processes)" : view->labels.title);
	hl_words_caveats(file->view, file->options, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		hl_print_line(out, "desc: Note: %s", caveats.items[i]);
	hl_string_list_free(&caveats);
	fputs("positions: line\n", out);
	for (size_t i = 0; i < HL_COUNT_OF(events); i++)
		if (has_event(view, &events[i]))
			fprintf(out, "event: %s : %s\n", events[i].name, events[i].meaning);
	fputs("events:", out);
	for (size_t i = 0; i < HL_COUNT_OF(events); i++)
		if (has_event(view, &events[i]))
			fprintf(out, " %s", events[i].name);
	fputs("\nsummary:", out);
	write_costs(writer, &total);
}

static int by_ends(const void *left, const void *right)
{
	const struct hl_graph_ends *a = &(*(const struct hl_graph_call *const *)left)->key;
	const struct hl_graph_ends *b = &(*(const struct hl_graph_call *const *)right)->key;

	if (a->caller != b->caller)
		return HL_COMPARE(a->caller, b->caller);
	return a->line != b->line ? HL_COMPARE(a->line, b->line) : HL_COMPARE(a->callee, b->callee);
}

/* How often a function was called is not known, so its allocations stand in. 0 would mean no call. */
static void write_call(struct callgrind_writer *writer, const struct hl_graph_call *call)
{
	if (call->key.callee) {
		/* Without a cost of its own, a file gets no listing. */
		fprintf(writer->out, "%u 0\n", call->key.line);
		write_function(writer, call->key.callee, true);
		fprintf(writer->out, "calls=%" PRId64 " %u\n", MAX(call->costs.of[HL_COST_ALLOCS], 1),
		        hl_line_to_export(&hl_graph_function(&writer->graph, call->key.callee)->frame));
	}
	fprintf(writer->out, "%u", call->key.line);
	write_costs(writer, call->key.callee ? &call->entering : &call->costs);
}

int hl_write_callgrind(const struct hl_export *file)
{
	struct callgrind_writer writer = { file->out, file->view,
		                           .graph = hl_call_graph_new(
						   file->view, file->options->text.shorten_templates, true) };
	HL_ARRAY(const struct hl_graph_call *) calls = { 0 };

	for (int kind = 0; kind < NAME_KINDS; kind++)
		writer.numbered[kind] = HL_SET(const char *, const char *);
	hl_call_graph_fill(&writer.graph, NULL, NULL);
	write_head(file, &writer);
	for (size_t id = 1; id <= writer.graph.calls.count; id++)
		HL_PUSH(calls, hl_graph_call(&writer.graph, id));
	HL_SORT(calls, by_ends);
	for (size_t i = 0; i < calls.count; i++) {
		if (!i || calls.items[i]->key.caller != calls.items[i - 1]->key.caller) {
			fputc('\n', file->out);
			write_function(&writer, calls.items[i]->key.caller, false);
		}
		write_call(&writer, calls.items[i]);
	}
	free(calls.items);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		hl_set_clear(&writer.numbered[kind]);
	hl_call_graph_free(&writer.graph);
	return 0;
}
