#include "report/analyse/view/filter.h"

#include "report/analyse/blame/runtime.h"
#include "report/util/path.h"
#include "report/util/progress.h"

#include <string.h>

/* What is found in a frame, and in a whole stack. */
enum {
	HAS_FUNCTION = 1 << 0,
	HAS_MODULE = 1 << 1,
	PAST_STARTUP = 1 << 2,
	OWN_CODE = 1 << 3,
	OWN_NAMES = 1 << 4,
	NOT_WHOLE = 1 << 5,
};

static bool has_function(const struct hl_filter *filter, const char *function)
{
	for (size_t i = 0; function && i < filter->functions.count; i++)
		if (strstr(function, filter->functions.items[i]))
			return true;
	return !filter->functions.count;
}

/* The module's folder is matched only by a pattern with a slash. It is often named after the project, and so
 * every module would match. */
bool hl_filter_has_module(const struct hl_filter *filter, const char *module)
{
	for (size_t i = 0; module && i < filter->modules.count; i++) {
		const char *wanted = filter->modules.items[i];
		if (strstr(strchr(wanted, '/') ? module : hl_path_name(module), wanted))
			return true;
	}
	return !filter->modules.count;
}

/* A Python file is a module, and so is the package that it is in. */
static bool has_python_module(const struct hl_filter *filter, const char *file, bool is_standard)
{
	const char *below_root = hl_path_below_python_root(file, is_standard);

	for (size_t i = 0; below_root && i < filter->modules.count; i++)
		if (strstr(below_root, filter->modules.items[i]))
			return true;
	return hl_filter_has_module(filter, file);
}

static uint32_t test_frame(void *filter, const struct hl_frame *frame)
{
	bool has_module =
		frame->priority != HL_PRIORITY_NATIVE && frame->file
			? has_python_module(filter, frame->file, frame->priority == HL_PRIORITY_STANDARD)
			: hl_filter_has_module(filter, frame->module);
	uint32_t found =
		(has_function(filter, frame->function) ? HAS_FUNCTION : 0) | (has_module ? HAS_MODULE : 0);

	if (frame->marker)
		return PAST_STARTUP | (frame->marker == HL_MARKER_INHERITED ? 0 : NOT_WHOLE);
	if (hl_frame_may_be_startup(frame))
		return found;
	if (hl_frame_is_runtime(frame))
		return found | PAST_STARTUP;
	return found | PAST_STARTUP | OWN_CODE | (frame->function ? OWN_NAMES : 0);
}

static uint32_t test_stack(void *filter, uint32_t caller, uint32_t frame)
{
	(void)filter;
	return frame & PAST_STARTUP && !(caller & PAST_STARTUP) ? frame : caller | frame;
}

static bool might_have_matched(uint32_t found)
{
	return found & NOT_WHOLE || (found & HAS_MODULE && found & OWN_CODE && !(found & OWN_NAMES));
}

struct hl_stack_memo hl_filter_memo(struct hl_filter *filter, const struct hl_stacks *stacks)
{
	return hl_stack_memo_new(stacks, test_frame, test_stack, filter);
}

enum hl_match hl_filter_test(struct hl_stack_memo *memo, uint32_t node)
{
	uint32_t found = hl_memo_of_stack(memo, node);

	if (found & HAS_FUNCTION && found & HAS_MODULE)
		return HL_MATCH_YES;
	return might_have_matched(found) ? HL_MATCH_UNTESTED : HL_MATCH_NO;
}

struct filtering {
	struct hl_stack_memo *memo;
	struct hl_site_table *table;
	size_t done;
};

static bool is_match(void *context, const void *entry)
{
	struct filtering *filtering = context;
	const struct hl_site *site = entry;
	enum hl_match match = hl_filter_test(filtering->memo, site->node);

	if (match == HL_MATCH_YES)
		hl_costs_add(&filtering->table->total, &site->costs);
	else if (match == HL_MATCH_UNTESTED)
		hl_costs_add(&filtering->table->untested, &site->costs);
	hl_progress("Filtering", filtering->done++, filtering->table->sites.count);
	return match == HL_MATCH_YES;
}

static void keep_matches(struct hl_stack_memo *memo, struct hl_site_table *table)
{
	table->is_filtered = true;
	table->unfiltered = table->total;
	table->total = (struct hl_costs){ 0 };
	hl_set_filter(&table->sites, is_match, &(struct filtering){ .memo = memo, .table = table });
}

static void drop_if_filtered(void *table, struct hl_site *site)
{
	if (!hl_set_find(&((const struct hl_site_table *)table)->sites, &site->node))
		site->costs = (struct hl_costs){ 0 };
}

void hl_filter_apply(const struct hl_filter *filter, const struct hl_stacks *stacks,
                     struct hl_profile_data *data)
{
	if (!hl_filter_is_set(filter))
		return;
	struct hl_filter context = *filter;
	struct hl_stack_memo memo = hl_filter_memo(&context, stacks);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		if (data->tables[space])
			keep_matches(&memo, data->tables[space]);
	hl_threading_change_sites(data->threading, drop_if_filtered, data->tables[HL_SPACE_HEAP]);
	hl_stack_memo_free(&memo);
}

static void add_choices(char **text, const char *before, const struct hl_string_list *choices)
{
	for (size_t i = 0; i < choices->count; i++)
		hl_append(text, "%s \"%s\"", i ? " or" : before, choices->items[i]);
}

char *hl_filter_describe(const struct hl_filter *filter)
{
	char *text = hl_copy("stacks with");

	add_choices(&text, " a function", &filter->functions);
	add_choices(&text, filter->functions.count ? " and a module" : " a module", &filter->modules);
	return text;
}
