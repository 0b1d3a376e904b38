/* The threads and tags of a process. Tags are a list and not nested, as parsers limit their depth. */
#include "report/write/json/objects.h"

#include "report/analyse/blame/outline.h"

struct thread_writer {
	const struct hl_view *view;
	const struct hl_scope_costs *costs; /* by scope id */
	int64_t tag_count;                  /* written so far for this thread */
};

static void write_top_line(struct hl_emitter *out, const char *key, const struct hl_top_line *top)
{
	if (!hl_emit_object_if(out, key, top->value))
		return;
	hl_json_frame_members(out, &top->frame, false);
	hl_emit_string(out, "cost", hl_cost_rows[top->cost].key);
	hl_emit_int(out, "value", top->value);
	hl_emit_end_object(out);
}

static void write_scope_costs(struct hl_emitter *out, const struct thread_writer *writer, uint32_t id)
{
	const struct hl_threading *threading = writer->view->data->threading;

	hl_emit_object(out, "self");
	hl_json_cost_members(out, hl_view_heap(writer->view), &writer->costs[id].self);
	if (hl_threading_counts_frees(threading))
		hl_emit_int(out, "freed_bytes", hl_threading_scope(threading, id)->freed_bytes);
	hl_emit_end_object(out);
	hl_emit_object(out, "total");
	hl_json_cost_members(out, hl_view_heap(writer->view), &writer->costs[id].total);
	if (hl_threading_counts_frees(threading))
		hl_emit_int(out, "freed_bytes", writer->costs[id].freed_bytes);
	hl_emit_end_object(out);
}

/* `parent_index` is the parent's position in the list of tags, or -1 if the parent is the thread. */
static void write_tags_within(struct hl_emitter *out, struct thread_writer *writer, uint32_t parent,
                              int64_t parent_index)
{
	const struct hl_threading *threading = writer->view->data->threading;

	for (uint32_t id = writer->costs[parent].first_child; id; id = writer->costs[id].next_sibling) {
		const struct hl_scope *scope = hl_threading_scope(threading, id);
		hl_emit_break(out, 4);
		hl_emit_object(out, NULL);
		hl_emit_string(out, "name", scope->key.name);
		hl_emit_int_unless_negative(out, "parent", parent_index);
		hl_emit_int_if(out, "visits", !threading->lacks_visits, scope->visits);
		write_scope_costs(out, writer, id);
		hl_emit_end_object(out);
		write_tags_within(out, writer, id, writer->tag_count++);
	}
}

void hl_json_write_threads(struct hl_emitter *out, const struct hl_view *view)
{
	struct hl_scope_costs *costs = hl_threading_add_up(view->data->threading);
	struct hl_top_line *tops = hl_outline_top_lines(view->stacks, view->data->threading);

	for (size_t i = 0; i < view->data->threading->threads.count; i++) {
		const struct hl_thread_group *thread = &view->data->threading->threads.items[i];
		struct thread_writer writer = { view, costs, 0 };
		if (!thread->count && !costs[thread->root].first_child &&
		    hl_costs_are_zero(&costs[thread->root].total))
			continue;
		hl_emit_break(out, 3);
		hl_emit_object(out, NULL);
		hl_emit_string(out, "name", thread->name);
		hl_emit_int_if(out, "tid", thread->tid, thread->tid);
		hl_emit_int(out, "count", thread->count);
		if (thread->pattern) {
			hl_emit_int(out, "rule", (int64_t)thread->rule);
			hl_emit_string(out, "pattern", thread->pattern);
		}
		write_scope_costs(out, &writer, thread->root);
		write_top_line(out, "top_place", &tops[i]);
		hl_emit_array(out, "tags");
		write_tags_within(out, &writer, thread->root, -1);
		hl_emit_end_array(out);
		hl_emit_end_object(out);
	}
	free(tops);
	free(costs);
}
