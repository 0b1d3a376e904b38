#include "report/write/json/values.h"

#include "report/util/escape.h"

json_t *hl_json_text(const char *string)
{
	if (!string)
		return json_null();
	char *valid = hl_escape_invalid(string);
	json_t *value = json_string(valid);
	free(valid);
	return value;
}

json_t *hl_json_number_if(bool is_known, int64_t value)
{
	return is_known ? json_integer(value) : json_null();
}

json_t *hl_json_exact_seconds(uint64_t nanoseconds)
{
	return json_real((double)nanoseconds / 1e9);
}

void hl_json_append_notes(json_t *array, const struct hl_string_list *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		hl_json_append(array, hl_json_text(notes->items[i]));
}

json_t *hl_json_notes(const struct hl_string_list *notes)
{
	json_t *array = json_array();

	hl_json_append_notes(array, notes);
	return array;
}

const char *hl_json_cost_key(enum hl_cost cost)
{
	static const char *const keys[HL_COST_COUNT] = {
		[HL_COST_ALLOCS] = "allocs",
		[HL_COST_ALLOCATED_BYTES] = "allocated_bytes",
		[HL_COST_REQUESTED_BYTES] = "requested_bytes",
		[HL_COST_TEMPORARY] = "temporary",
		[HL_COST_PEAK_BYTES] = "peak_bytes",
		[HL_COST_PEAK_BLOCKS] = "peak_blocks",
		[HL_COST_LEAKED_BLOCKS] = "leaked_blocks",
		[HL_COST_LEAKED_BYTES] = "leaked_bytes",
	};

	return keys[cost];
}

json_t *hl_json_costs(const struct hl_details *details, const struct hl_costs *costs)
{
	json_t *object = json_object();

	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		hl_json_set(object, hl_json_cost_key(cost),
		            hl_details_know(details, cost) ? json_integer(costs->of[cost]) : json_null());
	return object;
}

void hl_json_set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) != 0)
		hl_out_of_memory();
}

void hl_json_append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value) != 0)
		hl_out_of_memory();
}

void hl_json_dump(FILE *out, json_t *value, size_t flags)
{
	if (json_dumpf(value, out,
	               flags | JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(15)) != 0 &&
	    !ferror(out))
		hl_out_of_memory();
	json_decref(value);
}
