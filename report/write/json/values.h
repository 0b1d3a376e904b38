/* values.h: plain values for Jansson. Without memory, these exit. */
#ifndef HL_WRITE_JSON_VALUES_H
#define HL_WRITE_JSON_VALUES_H

#include "report/model/details.h"

#include <jansson.h>
#include <stdio.h>

/* The string may hold any bytes. NULL gives null. */
json_t *hl_json_text(const char *string);
json_t *hl_json_number_if(bool is_known, int64_t value);
json_t *hl_json_exact_seconds(uint64_t nanoseconds);
json_t *hl_json_notes(const struct hl_string_list *notes);
void hl_json_append_notes(json_t *array, const struct hl_string_list *notes);

const char *hl_json_cost_key(enum hl_cost cost);
/* A cost that the details do not know is null. */
json_t *hl_json_costs(const struct hl_details *details, const struct hl_costs *costs);

/* These take the value over. */
void hl_json_set(json_t *object, const char *key, json_t *value);
void hl_json_append(json_t *array, json_t *value);
void hl_json_dump(FILE *out, json_t *value, size_t flags);

#endif
