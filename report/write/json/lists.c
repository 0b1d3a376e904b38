/* A process's dumps, stack usage and global variables. */
#include "report/write/json/objects.h"

static void write_dumps(struct hl_emitter *out, const char *key, const struct hl_dumps *dumps)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		hl_emit_object(out, NULL);
		hl_emit_int(out, "number", dump->number);
		hl_emit_seconds(out, "time_s", dump->entry.time_ns);
		hl_emit_string(out, "reason", dump->reason);
		hl_emit_string(out, "label", dump->label);
		hl_emit_int(out, "heap_bytes", (int64_t)dump->entry.heap_bytes);
		hl_emit_int(out, "peak_bytes", (int64_t)dump->entry.peak_bytes);
		hl_emit_int(out, "allocs", (int64_t)dump->entry.allocs);
		hl_emit_int(out, "frees", (int64_t)dump->entry.frees);
		hl_emit_int_if(out, "rss_bytes", dump->entry.rss_bytes >= 0, dump->entry.rss_bytes);
		hl_emit_int_if(out, "virtual_bytes", dump->entry.virtual_bytes >= 0,
		               dump->entry.virtual_bytes);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_stack_usage(struct hl_emitter *out, const struct hl_stacks *stacks,
                              const struct hl_thread_stack_usage *usage)
{
	hl_emit_object(out, NULL);
	hl_emit_string(out, "thread", usage->thread_name);
	hl_emit_int(out, "tid", usage->entry.tid);
	hl_emit_int(out, "bytes", (int64_t)usage->entry.bytes);
	hl_emit_int_if(out, "stack_bytes", usage->entry.stack_bytes, (int64_t)usage->entry.stack_bytes);
	hl_emit_seconds(out, "time_s", usage->entry.time_ns);
	hl_emit_array(out, "frames");
	for (uint32_t i = 0; i < usage->entry.frame_count; i++) {
		const struct hl_frame *frame = hl_stacks_frame(stacks, usage->frames[i].frame);
		if (frame->marker)
			continue;
		hl_emit_object(out, NULL);
		hl_json_frame_members(out, frame, true);
		hl_emit_int_if(out, "bytes", usage->frames[i].bytes, (int64_t)usage->frames[i].bytes);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static void write_globals(struct hl_emitter *out, const char *key, const struct hl_globals *globals)
{
	static const char *const kinds[] = { "writable", "constant", "thread_local" };

	hl_emit_object(out, key);
	hl_emit_int(out, "count", globals->count);
	hl_emit_object(out, "bytes");
	for (int kind = 0; kind < HL_VARIABLE_KINDS; kind++)
		hl_emit_int(out, kinds[kind], globals->bytes[kind]);
	hl_emit_end_object(out);
	hl_emit_array(out, "largest");
	for (size_t i = 0; i < globals->largest.count; i++) {
		const struct hl_variable *variable = &globals->largest.items[i];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "name", variable->name);
		hl_emit_int(out, "bytes", variable->bytes);
		hl_emit_string(out, "kind", kinds[variable->kind]);
		hl_emit_string(out, "file", variable->file);
		hl_emit_int_if(out, "line", variable->line, variable->line);
		hl_emit_string(out, "module", variable->module);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
	hl_emit_strings(out, "warnings", &globals->caveats);
	hl_emit_end_object(out);
}

void hl_json_list_members(struct hl_emitter *out, const struct hl_view *view, bool for_page)
{
	write_dumps(out, "dumps", &view->data->dumps);
	if (!for_page) {
		hl_emit_array(out, "stack_use");
		for (size_t i = 0; i < view->data->stack_usage.count; i++)
			write_stack_usage(out, view->stacks, &view->data->stack_usage.items[i]);
		hl_emit_end_array(out);
	}
	if (view->globals.is_listed)
		write_globals(out, "globals", &view->globals);
}
