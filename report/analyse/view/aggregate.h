/* aggregate.h: merges the threads whose names match a pattern, as mtag-postprocess does. A pattern is a
 * regular expression in Python's style, anchored at the start of the name only. */
#ifndef HL_ANALYSE_VIEW_AGGREGATE_H
#define HL_ANALYSE_VIEW_AGGREGATE_H

#include "report/model/profile/threading.h"
#include "report/util/error.h"

enum { HL_AGGREGATION_LIMIT = 1000 };

struct hl_thread_rule {
	char *pattern;
	void *code; /* compiled by PCRE2 */
};

/* All zero has no rules. */
struct hl_aggregation {
	HL_ARRAY(struct hl_thread_rule) rules; /* in the order in which they run */
	struct hl_string_list warnings;        /* about the files that they came from */
};

/* `origin` starts the message of a failure. */
int hl_aggregation_add(struct hl_aggregation *aggregation, const char *pattern, const char *origin,
                       struct hl_error *error);
/* Adds the rules of a file for mtag-postprocess, and a warning for whatever it ignores. Such a file is like
 * {"rule0": {"aggregate_trees": {"matching_regex": "worker/[0-9]+"}}} */
int hl_aggregation_read(struct hl_aggregation *aggregation, const char *path, struct hl_error *error);
void hl_aggregation_free(struct hl_aggregation *aggregation);

/* May replace *threading. A rule that takes too long ends the merging, and `notes` then says so. */
void hl_aggregate(const struct hl_aggregation *aggregation, struct hl_threading **threading,
                  struct hl_string_list *notes);

#endif
