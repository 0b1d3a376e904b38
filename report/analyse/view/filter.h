/* filter.h: keeps the sites whose stack passes through a function or a module. */
#ifndef HL_ANALYSE_VIEW_FILTER_H
#define HL_ANALYSE_VIEW_FILTER_H

#include "report/model/stack_memo.h"
#include "report/model/view.h"

/* Parts of names. A stack needs one from each list that is not empty. */
struct hl_filter {
	struct hl_string_list functions, modules;
};

static inline bool hl_filter_is_set(const struct hl_filter *filter)
{
	return filter->functions.count || filter->modules.count;
}

bool hl_filter_has_module(const struct hl_filter *filter, const char *module);

/* Applies it to every space. The frames that only start a program or a thread do not count. */
void hl_filter_apply(const struct hl_filter *filter, const struct hl_stacks *stacks,
                     struct hl_profile_data *data);

/* Bounds the most that the matching stacks held at any time. The view has its history, and is unfiltered. */
struct hl_bounds hl_filter_peak(const struct hl_filter *filter, const struct hl_view *view);

/* As in: stacks with a function "load" or "save". To be freed. */
char *hl_filter_describe(const struct hl_filter *filter);

/* A stack is untested if it lacks frames or names, and so might have matched. */
enum hl_match { HL_MATCH_NO, HL_MATCH_UNTESTED, HL_MATCH_YES, HL_MATCH_COUNT };

/* To test single stacks. The filter must outlive the memo. */
struct hl_stack_memo hl_filter_memo(struct hl_filter *filter, const struct hl_stacks *stacks);
enum hl_match hl_filter_test(struct hl_stack_memo *memo, uint32_t node);

#endif
