/* objects.h: the parts of the JSON that hold text, and so go through Jansson. */
#ifndef HL_WRITE_JSON_OBJECTS_H
#define HL_WRITE_JSON_OBJECTS_H

#include "report/analyse/view/report.h"
#include "report/write/json/values.h"

/* All but its lists of sites, points and sizes. */
json_t *hl_json_process(const struct hl_report *report, const struct hl_process *view);
json_t *hl_json_frame(const struct hl_frame *frame);
json_t *hl_json_warnings(const struct hl_report *report);
json_t *hl_json_budgets(const struct hl_verdicts *verdicts);

/* Its dumps, its stack use, and its variables if they were asked for. */
void hl_json_add_lists(json_t *process, const struct hl_stacks *stacks, const struct hl_details *details);

/* The members of the list of threads, of details that have a threading. */
void hl_json_write_threads(FILE *out, const struct hl_stacks *stacks, const struct hl_details *details);

#endif
