/* A process's dumps, stack use and variables. */
#include "report/write/json/objects.h"

static json_t *dumps_array(const struct hl_dumps *dumps)
{
	json_t *array = json_array();

	for (size_t i = 0; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		json_t *object = json_object();
		hl_json_set(object, "number", json_integer(dump->number));
		hl_json_set(object, "time_s", hl_json_exact_seconds(dump->entry.time_ns));
		hl_json_set(object, "reason", hl_json_text(dump->reason));
		hl_json_set(object, "label", hl_json_text(dump->label));
		hl_json_set(object, "heap_bytes", json_integer((json_int_t)dump->entry.heap_bytes));
		hl_json_set(object, "peak_bytes", json_integer((json_int_t)dump->entry.peak_bytes));
		hl_json_set(object, "allocs", json_integer((json_int_t)dump->entry.allocs));
		hl_json_set(object, "frees", json_integer((json_int_t)dump->entry.frees));
		hl_json_set(object, "rss_bytes",
		            hl_json_number_if(dump->entry.rss_bytes >= 0, dump->entry.rss_bytes));
		hl_json_set(object, "virtual_bytes",
		            hl_json_number_if(dump->entry.virtual_bytes >= 0, dump->entry.virtual_bytes));
		hl_json_append(array, object);
	}
	return array;
}

static json_t *depth_object(const struct hl_stacks *stacks, const struct hl_thread_stack_usage *depth)
{
	json_t *object = json_object(), *frames = json_array();

	for (uint32_t i = 0; i < depth->entry.frame_count; i++) {
		const struct hl_frame *frame = hl_stacks_frame(stacks, depth->frames[i].frame);
		if (frame->marker)
			continue;
		json_t *sized = hl_json_frame(frame);
		hl_json_set(sized, "bytes",
		            hl_json_number_if(depth->frames[i].bytes, (int64_t)depth->frames[i].bytes));
		hl_json_append(frames, sized);
	}
	hl_json_set(object, "thread", hl_json_text(depth->thread_name));
	hl_json_set(object, "tid", json_integer(depth->entry.tid));
	hl_json_set(object, "bytes", json_integer((json_int_t)depth->entry.bytes));
	hl_json_set(object, "stack_bytes",
	            hl_json_number_if(depth->entry.stack_bytes, (int64_t)depth->entry.stack_bytes));
	hl_json_set(object, "time_s", hl_json_exact_seconds(depth->entry.time_ns));
	hl_json_set(object, "frames", frames);
	return object;
}

static json_t *globals_object(const struct hl_globals *globals)
{
	static const char *const kinds[] = { "writable", "constant", "thread_local" };
	json_t *object = json_object(), *bytes = json_object(), *largest = json_array();

	for (int kind = 0; kind < HL_VARIABLE_KINDS; kind++)
		hl_json_set(bytes, kinds[kind], json_integer(globals->bytes[kind]));
	for (size_t i = 0; i < globals->largest.count; i++) {
		const struct hl_variable *variable = &globals->largest.items[i];
		json_t *entry = json_object();
		hl_json_set(entry, "name", hl_json_text(variable->place.function));
		hl_json_set(entry, "bytes", json_integer(variable->bytes));
		hl_json_set(entry, "kind", hl_json_text(kinds[variable->kind]));
		hl_json_set(entry, "file", hl_json_text(variable->place.file));
		hl_json_set(entry, "line",
		            hl_json_number_if(variable->place.line, (int64_t)variable->place.line));
		hl_json_set(entry, "module", hl_json_text(variable->place.module));
		hl_json_append(largest, entry);
	}
	hl_json_set(object, "count", json_integer(globals->count));
	hl_json_set(object, "bytes", bytes);
	hl_json_set(object, "largest", largest);
	hl_json_set(object, "warnings", hl_json_notes(&globals->notes));
	return object;
}

void hl_json_add_lists(json_t *process, const struct hl_stacks *stacks, const struct hl_details *details)
{
	json_t *depths = json_array();

	for (size_t i = 0; i < details->depths.count; i++)
		hl_json_append(depths, depth_object(stacks, &details->depths.items[i]));
	hl_json_set(process, "dumps", dumps_array(&details->dumps));
	hl_json_set(process, "stack_use", depths);
	if (details->globals.is_listed)
		hl_json_set(process, "globals", globals_object(&details->globals));
}
