/* aggregate_file.h: mtag-postprocess's file of rules, as in
 * {"rule0": {"aggregate_trees": {"matching_regex": "worker/[0-9]+"}}} */
#ifndef HL_ANALYSE_VIEW_AGGREGATE_FILE_H
#define HL_ANALYSE_VIEW_AGGREGATE_FILE_H

#include "report/analyse/view/aggregate.h"

/* Adds its rules, and a warning for what is ignored. */
int hl_aggregation_read(struct hl_aggregation *aggregation, const char *path, struct hl_error *error);

#endif
