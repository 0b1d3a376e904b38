/* The threads and tags of a process. Tags are a list and not nested, as parsers limit their depth. */
#include "report/write/json/objects.h"

#include "report/analyse/blame/outline.h"

struct thread_writer {
	FILE *out;
	const struct hl_details *details;
	const struct hl_scope_costs *tally;
	json_int_t written; /* tags of the thread at hand */
};

static json_t *top_place_object(const struct hl_top_line *top)
{
	if (!top->value)
		return json_null();
	json_t *object = hl_json_frame(&top->frame);
	json_object_del(object, "inlined");
	hl_json_set(object, "cost", json_string(hl_json_cost_key(top->cost)));
	hl_json_set(object, "value", json_integer(top->value));
	return object;
}

static void set_costs(const struct thread_writer *writer, json_t *object, uint32_t id)
{
	const struct hl_threading *threading = writer->details->threading;
	json_t *self = hl_json_costs(writer->details, &writer->tally[id].self),
	       *total = hl_json_costs(writer->details, &writer->tally[id].total);

	if (hl_threading_is_mtag(threading)) {
		hl_json_set(self, "freed_bytes",
		            json_integer(hl_threading_scope(threading, id)->mtag.freed_bytes));
		hl_json_set(total, "freed_bytes", json_integer(writer->tally[id].freed_bytes));
	}
	hl_json_set(object, "self", self);
	hl_json_set(object, "total", total);
}

static json_t *thread_object(const struct thread_writer *writer, const struct hl_thread_group *thread,
                             const struct hl_top_line *top)
{
	json_t *object = json_object();

	hl_json_set(object, "name", hl_json_text(thread->name));
	hl_json_set(object, "tid", hl_json_number_if(thread->tid, thread->tid));
	hl_json_set(object, "count", json_integer(thread->count));
	if (thread->pattern) {
		hl_json_set(object, "rule", json_integer((json_int_t)thread->rule));
		hl_json_set(object, "pattern", hl_json_text(thread->pattern));
	}
	set_costs(writer, object, thread->root);
	hl_json_set(object, "top_place", top_place_object(top));
	return object;
}

/* `index` is that of the parent in the list, or -1. */
static void write_tags_within(struct thread_writer *writer, uint32_t parent, json_int_t index)
{
	const struct hl_threading *threading = writer->details->threading;

	for (uint32_t id = writer->tally[parent].first_child; id; id = writer->tally[id].next_sibling) {
		const struct hl_scope *scope = hl_threading_scope(threading, id);
		json_t *object = json_object();
		hl_json_set(object, "name", hl_json_text(scope->key.name));
		hl_json_set(object, "parent", hl_json_number_if(index >= 0, index));
		hl_json_set(object, "visits", hl_json_number_if(!threading->lacks_visits, scope->visits));
		set_costs(writer, object, id);
		fputs(writer->written ? ",\n    " : "\n    ", writer->out);
		hl_json_dump(writer->out, object, 0);
		write_tags_within(writer, id, writer->written++);
	}
}

void hl_json_write_threads(FILE *out, const struct hl_stacks *stacks, const struct hl_details *details)
{
	struct hl_scope_costs *tally = hl_threading_tally(details->threading);
	struct hl_top_line *tops = hl_outline_top_lines(stacks, details->threading);
	const char *separator = "";

	for (size_t i = 0; i < details->threading->threads.count; i++) {
		const struct hl_thread_group *thread = &details->threading->threads.items[i];
		struct thread_writer writer = { out, details, tally, 0 };
		if (!thread->count && !tally[thread->root].first_child &&
		    hl_costs_are_zero(&tally[thread->root].total))
			continue;
		fprintf(out, "%s\n   {", separator);
		hl_json_dump(out, thread_object(&writer, thread, &tops[i]), JSON_EMBED);
		fputs(", \"tags\": [", out);
		write_tags_within(&writer, thread->root, -1);
		fputs("]}", out);
		separator = ",";
	}
	free(tops);
	free(tally);
}
