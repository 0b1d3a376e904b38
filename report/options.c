#include "report/options.h"

#include "common/options/units.h"
#include "report/analyse/leaks/rules.h"
#include "report/analyse/view/aggregate_file.h"

#include <string.h>

enum { DEFAULT_TOP = 10 };

const char *hl_path_of_input(const char *word)
{
	return strcmp(word, "-") == 0 ? "/dev/stdin" : word;
}

static void *field_of(struct hl_command *command, const struct hl_flag *option)
{
	return (char *)command + option->field;
}

static int parse_switch(const struct hl_flag *option, const char *value, bool *is_on, struct hl_error *error)
{
	if (hl_parse_bool(value ? value : "1", is_on))
		return 0;
	return HL_FAIL(error, -EINVAL, "--%s takes 1/0, on/off, yes/no or true/false, not \"%s\"",
	               option->name, value);
}

static int set_switch(struct hl_command *command, const struct hl_flag *option, const char *value,
                      struct hl_error *error)
{
	return parse_switch(option, value, field_of(command, option), error);
}

/* For a switch that has no default of its own. */
static int set_choice(struct hl_command *command, const struct hl_flag *option, const char *value,
                      struct hl_error *error)
{
	bool is_on = false;
	int result = parse_switch(option, value, &is_on, error);

	*(int *)field_of(command, option) = is_on;
	return result;
}

static int set_number(struct hl_command *command, const struct hl_flag *option, const char *value,
                      struct hl_error *error)
{
	const char *at = value;
	uint64_t number;

	if (!hl_scan_number(&at, 10, &number) || *at || number > INT_MAX || (int)number < option->detail)
		return HL_FAIL(error, -EINVAL, "--%s needs a whole number from %d, not \"%s\"", option->name,
		               option->detail, value);
	*(int *)field_of(command, option) = (int)number;
	return 0;
}

static int set_highest(struct hl_command *command, const struct hl_flag *option, const char *value,
                       struct hl_error *error)
{
	(void)value, (void)error;
	*(int *)field_of(command, option) = INT_MAX;
	return 0;
}

static int add_word(struct hl_command *command, const struct hl_flag *option, const char *value,
                    struct hl_error *error)
{
	(void)error;
	hl_string_list_add(field_of(command, option), "%s", value);
	return 0;
}

static int add_input(struct hl_command *command, const struct hl_flag *option, const char *value,
                     struct hl_error *error)
{
	return add_word(command, option, hl_path_of_input(value), error);
}

static int set_sysroot(struct hl_command *command, const struct hl_flag *option, const char *value,
                       struct hl_error *error)
{
	(void)option, (void)error;
	free(command->options.search.sysroot);
	command->options.search.sysroot = hl_copy(value);
	return 0;
}

static int add_debug_dir(struct hl_command *command, const struct hl_flag *option, const char *value,
                         struct hl_error *error)
{
	(void)option, (void)error;
	HL_PUSH(command->options.search.debug_dirs, hl_copy(value));
	return 0;
}

static int add_rules(struct hl_command *command, const struct hl_flag *option, const char *value,
                     struct hl_error *error)
{
	add_word(command, option, value, error);
	return hl_rules_read(value, &command->options.suppress.patterns, &command->options.suppress.warnings,
	                     error);
}

static int add_thread_pattern(struct hl_command *command, const struct hl_flag *option, const char *value,
                              struct hl_error *error)
{
	(void)option;
	return hl_aggregation_add(&command->options.aggregation, value, "--aggregate-threads", error);
}

static int add_thread_rules(struct hl_command *command, const struct hl_flag *option, const char *value,
                            struct hl_error *error)
{
	add_word(command, option, value, error);
	return hl_aggregation_read(&command->options.aggregation, value, error);
}

static int add_budget(struct hl_command *command, const struct hl_flag *option, const char *value,
                      struct hl_error *error)
{
	struct hl_budget budget = { .gauge = (enum hl_gauge)option->detail,
		                    .option = option->name,
		                    .text = value };
	int result = hl_budget_parse(&budget, error);

	if (result == 0)
		HL_PUSH(command->options.budgets, budget);
	return result;
}

static int set_flame_cost(struct hl_command *command, const struct hl_flag *option, const char *value,
                          struct hl_error *error)
{
	static const char *const names[HL_COST_COUNT] = {
		[HL_COST_ALLOCS] = "allocations",        [HL_COST_TEMPORARY] = "temporary",
		[HL_COST_LEAKED_BYTES] = "leaked",       [HL_COST_PEAK_BYTES] = "peak",
		[HL_COST_ALLOCATED_BYTES] = "allocated",
	};

	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		if (names[cost] && hl_same_word(value, names[cost])) {
			command->options.flame_cost = cost;
			return 0;
		}
	}
	return HL_FAIL(error, -EINVAL,
	               "--%s takes allocations, temporary, leaked, peak or allocated, not \"%s\"",
	               option->name, value);
}

static int set_threshold(struct hl_command *command, const struct hl_flag *option, const char *value,
                         struct hl_error *error)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || end != value + strspn(value, "0123456789.") || end[*end == '%'] || percent > 100)
		return HL_FAIL(error, -EINVAL, "--%s takes a percentage from 0 to 100, not \"%s\"",
		               option->name, value);
	command->options.massif_threshold = percent;
	command->massif_option = option->name;
	return 0;
}

static int set_frequency(struct hl_command *command, const struct hl_flag *option, const char *value,
                         struct hl_error *error)
{
	command->massif_option = option->name;
	return set_number(command, option, value, error);
}

static int set_moment(struct hl_command *command, const struct hl_flag *option, const char *value,
                      struct hl_error *error)
{
	(void)option, (void)error;
	command->options.at = hl_when_parse(value, strlen(value));
	return 0;
}

static int set_stretch(struct hl_command *command, const struct hl_flag *option, const char *value,
                       struct hl_error *error)
{
	struct hl_when *ends = command->options.between;
	const char *comma = strchr(value, ',');

	if (!comma)
		return HL_FAIL(error, -EINVAL, "--%s takes two moments and a comma, such as 10s,end",
		               option->name);
	const char *second = comma + 1 + (comma[1] == ' ');
	ends[0] = hl_when_parse(value, (size_t)(comma - value));
	ends[1] = hl_when_parse(second, strlen(second));
	if (ends[0].kind == HL_WHEN_END ||
	    (ends[1].kind == HL_WHEN_TIME && ends[0].time_ns > ends[1].time_ns))
		return HL_FAIL(error, -EINVAL, "--%s takes the earlier moment first, not \"%s\"",
		               option->name, value);
	return 0;
}

static int set_interval(struct hl_command *command, const struct hl_flag *option, const char *value,
                        struct hl_error *error)
{
	char *in_seconds = hl_format("%ss", value);
	bool is_time = hl_duration_parse(value, &command->interval_ns) ||
	               hl_duration_parse(in_seconds, &command->interval_ns);

	free(in_seconds);
	if (is_time && command->interval_ns)
		return 0;
	return HL_FAIL(error, -EINVAL, "--%s takes a time such as 2s or 500ms, not \"%s\"", option->name,
	               value);
}

static int add_export(struct hl_command *command, const struct hl_flag *option, const char *value,
                      struct hl_error *error)
{
	(void)error;
	HL_PUSH(command->exports, { option, value });
	command->needs |= option->needs;
	return 0;
}

/* clang-format off */
#define AT(member) .field = offsetof(struct hl_command, member)
#define HEADING(text) { .help = (text) }
#define FLAG(name, letter, member, help) { name, letter, HL_NO_VALUE, NULL, help, set_switch, AT(member) }
#define SWITCH(name, letter, member, help) \
	{ name, letter, HL_BOOLEAN, "[0|1]", help, set_switch, AT(options.text.member) }
#define NUMBER(name, letter, member, lowest, help) \
	{ name, letter, HL_VALUE, "N", help, set_number, AT(options.member), .detail = (lowest) }
#define LIMIT(name, letter, member, bare, help) \
	{ name, letter, HL_LIMIT, "[N]", help, set_number, AT(options.text.member), .implied = (bare) }
#define BUDGET(name, gauge, help) { name, 0, HL_VALUE, "LIMIT", help, add_budget, .detail = (gauge) }
#define EXPORT(id, name, letter, checker, what, help) \
	{ name, letter, HL_VALUE, "FILE", help, add_export, .write = hl_write_##id, .check = (checker), .needs = (what) },

const struct hl_flag hl_report_option_table[] = {
	FLAG("help", 'h', wants_help, "Show this help"),
	FLAG("version", 'v', wants_version, "Show the version"),
	{ "file", 'f', HL_VALUE, "FILE", "An input, as if named without -f", add_input, AT(inputs) },
	{ "diff", 'd', HL_VALUE, "OLD", "Show what changed since this run", add_input, AT(options.baselines) },

	HEADING("Sections and rows"),
	SWITCH("print-peaks", 'p', sections[HL_SECTION_PEAK], "What was held at the peak (default: 1)"),
	SWITCH("print-leaks", 'l', sections[HL_SECTION_LEAKS], "What was live at the end (default: 1)"),
	SWITCH("print-allocators", 'a', sections[HL_SECTION_CALLS], "Who allocated most often (default: 1)"),
	SWITCH("print-temporary", 'T', sections[HL_SECTION_TEMPORARY], "Who made the most temporaries (default: 1)"),
	SWITCH("print-overall-allocated", 'o', sections[HL_SECTION_ALLOCATED],
	       "Who allocated the most bytes (default: 0)"),
	LIMIT("peak-limit", 'n', rows, "10", "Rows in each section (default: up to 5; alone: 10)"),
	LIMIT("sub-peak-limit", 's', stacks, "5", "Whole stacks for each row (alone: 5)"),
	SWITCH("merge-backtraces", 'm', merge_stacks, "0 gives a row for each stack (default: 1)"),
	SWITCH("shorten-templates", 't', shorten_templates, "0 gives whole C++ names (default: 1)"),

	HEADING("Time (WHEN is peak, end, a time such as 12s, or a dump's number or label)"),
	FLAG("growth", 0, options.growth, "The places that keep growing, with bytes per second"),
	FLAG("list-dumps", 0, options.text.dumps, "The dumps, with their numbers, reasons and labels"),
	{ "at", 0, HL_VALUE, "WHEN", "What was held at that moment", .apply = set_moment },
	{ "between", 0, HL_VALUE, "WHEN,WHEN", "What changed between two moments", .apply = set_stretch },
	FLAG("watch", 0, wants_watch, "Follow a running process, as top does"),
	{ "interval", 0, HL_VALUE, "TIME", "Between the screens of --watch (default: 1s)", .apply = set_interval },

	HEADING("Threads, tags, sizes and variables"),
	FLAG("threads", 0, options.text.threads, "What each thread allocated and holds"),
	FLAG("tags", 0, options.text.tags, "The same for each thread's tree of tags"),
	{ "aggregate-threads", 0, HL_VALUE, "REGEX", "Merge the threads whose names start so (repeatable)",
	  .apply = add_thread_pattern },
	{ "rules", 0, HL_VALUE, "FILE", "The same, from mtag-postprocess's rules", add_thread_rules,
	  AT(thread_rule_files) },
	FLAG("sizes", 0, options.text.sizes, "Histograms of sizes and of reallocs"),
	FLAG("globals", 0, options.text.globals, "The largest global and thread-local variables"),

	HEADING("Filters (repeatable)"),
	{ "filter-bt-function", 0, HL_VALUE, "TEXT", "Only stacks with this in a function's name", add_word,
	  AT(options.filter.functions) },
	{ "filter-module", 0, HL_VALUE, "NAME", "Only stacks with this in a binary's name", add_word,
	  AT(options.filter.modules) },

	HEADING("Who is blamed (repeatable; * is any text)"),
	{ "skip-function", 0, HL_VALUE, "PATTERN", "An allocator of your own: its caller is blamed", add_word,
	  AT(options.owners.skipped) },
	{ "alloc-fn", 0, HL_VALUE, "PATTERN", "The same, as massif calls it", add_word, AT(options.owners.skipped) },
	{ "own-code", 0, HL_VALUE, "PATTERN", "Files, binaries or Python packages that are yours, though installed",
	  add_word, AT(options.owners.own) },

	HEADING("Leaks"),
	{ "suppressions", 0, HL_VALUE, "FILE", "LeakSanitizer's leak:PATTERN lines", add_rules, AT(rule_files) },
	FLAG("disable-embedded-suppressions", 0, options.suppress.no_embedded, "Ignore the program's own rules"),
	FLAG("disable-builtin-suppressions", 0, options.suppress.no_built_in, "List the runtime's leftovers too"),
	SWITCH("print-suppressions", 0, print_suppressions, "What each rule hides (default: 0)"),

	HEADING("Budgets (64M, or with -d a margin such as +5%; exit status 2 unless kept)"),
	BUDGET("max-peak", HL_GAUGE_PEAK, "For the peak heap"),
	BUDGET("max-leaked", HL_GAUGE_LEAKED, "For what is live at exit and not suppressed"),
	BUDGET("max-allocs", HL_GAUGE_ALLOCS, "For the number of allocations"),
	BUDGET("max-rss", HL_GAUGE_RSS, "For the peak RSS, less heapline's own"),
	FLAG("heap-only", 0, options.heap_only, "Let --max-peak and --max-leaked ignore memory that heapline did not see"),

	HEADING("Several processes"),
	NUMBER("top", 0, top, 1, "The N heaviest ranks and nodes (default: 10)"),
	{ "all", 0, HL_NO_VALUE, NULL, "All of them", set_highest, AT(options.top) },
	NUMBER("rank", 0, rank, 0, "Report on this rank only"),
	NUMBER("pid", 0, pid, 0, "Report on this process only"),
	FLAG("merge", 0, options.merge, "Sum the details over all processes"),

	HEADING("Names"),
	{ "sysroot", 0, HL_VALUE, "DIR", "Look for the binaries below this folder", .apply = set_sysroot },
	{ "debug-dir", 0, HL_VALUE, "DIR", "Also look for debug files here (repeatable)", .apply = add_debug_dir },

	HEADING("Output files (- is standard output, and silences the text)"),
	HL_EXPORTERS(EXPORT)
	FLAG("no-source", 0, options.omits_sources, "Leave the lines of source files out of --html"),
	{ "flamegraph-cost-type", 0, HL_VALUE, "COST",
	  "allocations (default for -F), peak (for the others), temporary, leaked or allocated",
	  .apply = set_flame_cost },
	{ "massif-threshold", 0, HL_VALUE, "PERCENT", "-M joins smaller branches (default: 1)", .apply = set_threshold },
	{ "massif-detailed-freq", 0, HL_VALUE, "N", "Each Nth snapshot of -M has a tree; 0 for only the peak (default: 2)",
	  set_frequency, AT(options.massif_frequency) },
	{ "indent", 0, HL_BOOLEAN, "[0|1]", "Indent the JSON (default: output:indent)", set_choice, AT(options.indent) },
	{ "stack-tree", 0, HL_BOOLEAN, "[0|1]", "The JSON's stacks as a tree of nodes (default: output:stack-tree)",
	  set_choice, AT(options.stack_tree) },
};
/* clang-format on */

const size_t hl_report_option_count = HL_COUNT_OF(hl_report_option_table);

struct hl_command hl_command_defaults(void)
{
	struct hl_text_options text = {
		.shorten_templates = true, .merge_stacks = true, .rows = -1, .stacks = -1
	};

	for (int section = 0; section < HL_SECTION_COUNT; section++)
		text.sections[section] = section != HL_SECTION_ALLOCATED;
	return (struct hl_command){
		.options = { .top = DEFAULT_TOP,
		             .rank = -1,
		             .pid = -1,
		             .text = text,
		             .flame_cost = HL_COST_COUNT,
		             .massif_threshold = 1,
		             .massif_frequency = 2,
		             .indent = -1,
		             .stack_tree = -1 },
	};
}

void hl_command_free(struct hl_command *command)
{
	struct hl_report_options *options = &command->options;

	hl_string_list_free(&command->inputs);
	hl_string_list_free(&command->rule_files);
	hl_string_list_free(&command->thread_rule_files);
	hl_aggregation_free(&options->aggregation);
	free(command->exports.items);
	hl_string_list_free(&options->baselines);
	hl_string_list_free(&options->filter.functions);
	hl_string_list_free(&options->filter.modules);
	hl_string_list_free(&options->owners.skipped);
	hl_string_list_free(&options->owners.own);
	hl_string_list_free(&options->suppress.patterns);
	hl_string_list_free(&options->suppress.warnings);
	free(options->budgets.items);
	for (size_t i = 0; i < options->search.debug_dirs.count; i++)
		free(options->search.debug_dirs.items[i]);
	free(options->search.debug_dirs.items);
	free(options->search.sysroot);
}
