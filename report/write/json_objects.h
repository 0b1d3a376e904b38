/* json_objects.h: the parts of the JSON that hold text, and so go through Jansson. */
#ifndef HL_WRITE_JSON_OBJECTS_H
#define HL_WRITE_JSON_OBJECTS_H

#include "report/analyse/report.h"

#include <jansson.h>

/* All but its lists of sites, points and sizes. */
json_t *hl_json_process(const struct hl_report *report, const struct hl_process *view);
json_t *hl_json_frame(const struct hl_frame *frame);
json_t *hl_json_warnings(const struct hl_report *report);
json_t *hl_json_budgets(const struct hl_verdicts *verdicts);

/* Its dumps, its stack use, and its variables if they were asked for. */
void hl_json_add_lists(json_t *process, const struct hl_stacks *stacks, const struct hl_details *details);

/* The members of the list of threads, of details that have a threading. */
void hl_json_write_threads(FILE *out, const struct hl_stacks *stacks, const struct hl_details *details);

/* NULL gives null, like a cost that the details do not know. */
json_t *hl_json_text(const char *string);
json_t *hl_json_notes(const struct hl_notes *notes);
json_t *hl_json_costs(const struct hl_details *details, const struct hl_costs *costs);

json_t *hl_json_exact_seconds(uint64_t nanoseconds);

/* These take the value over. */
void hl_json_set(json_t *object, const char *key, json_t *value);
void hl_json_append(json_t *array, json_t *value);
void hl_json_dump(FILE *out, json_t *value, size_t flags);

const char *hl_json_cost_key(enum hl_cost cost);

#endif
