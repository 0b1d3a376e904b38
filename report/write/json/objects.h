/* objects.h: the parts of the JSON document that several files write. The page's data has some of them too.
 * A function named "members" adds to an object that its caller has opened. */
#ifndef HL_WRITE_JSON_OBJECTS_H
#define HL_WRITE_JSON_OBJECTS_H

#include "report/analyse/view/settings.h"
#include "report/model/view.h"
#include "report/util/emitter.h"

struct hl_budget_result;
struct hl_report;

/* A cost that the table does not know is null. */
void hl_json_cost_members(struct hl_emitter *out, const struct hl_site_table *table,
                          const struct hl_costs *costs);
void hl_json_write_costs(struct hl_emitter *out, const char *key, const struct hl_site_table *table,
                         const struct hl_costs *costs);

/* All but the long lists: growth, sites, timeline, histograms and threads. `for_page` also leaves out the
 * paths of the files, as a page is sent around, and the warnings and stack usage, which it has in other
 * forms. */
void hl_json_process_members(struct hl_emitter *out, const struct hl_report_options *options,
                             const struct hl_view *view, bool for_page);
void hl_json_frame_members(struct hl_emitter *out, const struct hl_frame *frame, bool with_inlined);
/* These two are about the whole run, and are in json.c. */
void hl_json_budget_members(struct hl_emitter *out, const struct hl_budget_result *result);
void hl_json_write_warnings(struct hl_emitter *out, const struct hl_report *report);
/* The elements of the array of threads. The view must have a threading. */
void hl_json_write_threads(struct hl_emitter *out, const struct hl_view *view);

#endif
