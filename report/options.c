#include "report/options.h"

#include "common/options/units.h"
#include "report/analyse/leaks/rules.h"
#include "report/analyse/view/aggregate.h"

#include <string.h>

enum { DEFAULT_TOP = 10 };

const char *hl_path_of_input(const char *word)
{
	return strcmp(word, "-") == 0 ? "/dev/stdin" : word;
}

static void *field_of(const struct hl_argument *given)
{
	return (char *)given->command + given->option->field;
}

/* Fails with "--OPTION takes WHAT, not VALUE". */
static int refuse(const struct hl_argument *given, const char *what)
{
	return HL_FAIL(given->error, -EINVAL, "--%s takes %s, not \"%s\"", given->option->name, what,
	               given->value);
}

static int parse_switch(const struct hl_argument *given, bool *is_on)
{
	return hl_parse_bool(given->value ? given->value : "1", is_on)
	               ? 0
	               : refuse(given, "1/0, on/off, yes/no or true/false");
}

static int set_switch(const struct hl_argument *given)
{
	return parse_switch(given, field_of(given));
}

/* For a switch whose default is a setting of the run. Its field is an int, and -1 until it is given. */
static int set_override(const struct hl_argument *given)
{
	bool is_on = false;
	int result = parse_switch(given, &is_on);

	*(int *)field_of(given) = is_on;
	return result;
}

static int set_number(const struct hl_argument *given)
{
	const char *at = given->value;
	uint64_t number;

	if (!hl_scan_number(&at, 10, &number) || *at || number > INT_MAX ||
	    (int)number < given->option->lowest)
		return HL_FAIL(given->error, -EINVAL, "--%s needs a whole number from %d, not \"%s\"",
		               given->option->name, given->option->lowest, given->value);
	*(int *)field_of(given) = (int)number;
	return 0;
}

static int set_highest(const struct hl_argument *given)
{
	*(int *)field_of(given) = INT_MAX;
	return 0;
}

static int set_word(const struct hl_argument *given)
{
	*(const char **)field_of(given) = given->value;
	return 0;
}

static int add_word(const struct hl_argument *given)
{
	hl_string_list_add(field_of(given), "%s", given->value);
	return 0;
}

static int add_input(const struct hl_argument *given)
{
	hl_string_list_add(field_of(given), "%s", hl_path_of_input(given->value));
	return 0;
}

static int add_rules(const struct hl_argument *given)
{
	struct hl_suppress_options *suppress = &given->command->options.suppress;

	add_word(given);
	return hl_rules_read(given->value, &suppress->patterns, &suppress->warnings, given->error);
}

static int add_thread_pattern(const struct hl_argument *given)
{
	return hl_aggregation_add(&given->command->options.aggregation, given->value, "--aggregate-threads",
	                          given->error);
}

static int add_thread_rules(const struct hl_argument *given)
{
	add_word(given);
	return hl_aggregation_read(&given->command->options.aggregation, given->value, given->error);
}

static int add_budget(const struct hl_argument *given)
{
	struct hl_budget budget = { .metric = given->option->metric,
		                    .option = given->option->name,
		                    .text = given->value };
	int result = hl_budget_parse(&budget, given->error);

	if (result == 0)
		HL_PUSH(given->command->options.budgets, budget);
	return result;
}

static int set_flame_cost(const struct hl_argument *given)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		if (hl_cost_rows[cost].word && hl_same_word(given->value, hl_cost_rows[cost].word)) {
			given->command->options.flame_cost = cost;
			return 0;
		}
	}
	return refuse(given, "allocations, temporary, leaked, peak, resident or allocated");
}

static int set_threshold(const struct hl_argument *given)
{
	const char *value = given->value;
	char *end;
	double percent = strtod(value, &end);

	if (end == value || end != value + strspn(value, "0123456789.") || end[*end == '%'] || percent > 100)
		return refuse(given, "a percentage from 0 to 100");
	given->command->options.massif_threshold = percent;
	given->command->massif_option = given->option->name;
	return 0;
}

static int set_frequency(const struct hl_argument *given)
{
	given->command->massif_option = given->option->name;
	return set_number(given);
}

static int set_at(const struct hl_argument *given)
{
	given->command->options.at = hl_moment_spec_parse(given->value, strlen(given->value));
	return 0;
}

static int set_between(const struct hl_argument *given)
{
	struct hl_moment_spec *ends = given->command->options.between;
	const char *comma = strchr(given->value, ',');

	if (!comma)
		return HL_FAIL(given->error, -EINVAL, "--%s takes two moments and a comma, such as 10s,end",
		               given->option->name);
	const char *second = comma + 1 + (comma[1] == ' ');
	ends[0] = hl_moment_spec_parse(given->value, (size_t)(comma - given->value));
	ends[1] = hl_moment_spec_parse(second, strlen(second));
	if (ends[0].kind == HL_AT_END || (ends[1].kind == HL_AT_TIME && ends[0].time_ns > ends[1].time_ns))
		return refuse(given, "the earlier moment first");
	return 0;
}

static int set_interval(const struct hl_argument *given)
{
	uint64_t *interval_ns = &given->command->interval_ns;

	return hl_parse_seconds(given->value, interval_ns) && *interval_ns
	               ? 0
	               : refuse(given, "a time such as 2s or 500ms");
}

static int add_export(const struct hl_argument *given)
{
	HL_PUSH(given->command->exports, { given->option, given->value });
	given->command->needs |= given->option->exporter->needs;
	return 0;
}

/* clang-format off */
#define AT(member) .field = offsetof(struct hl_command, member)
#define HEADING(text) { .help = (text) }
#define FLAG(name, letter, member, help) { name, letter, HL_NO_VALUE, NULL, help, set_switch, AT(member) }
#define SWITCH(name, letter, member, help) \
	{ name, letter, HL_BOOLEAN, "[0|1]", help, set_switch, AT(options.text.member) }
#define NUMBER(name, letter, member, least, help) \
	{ name, letter, HL_VALUE, "N", help, set_number, AT(options.member), .lowest = (least) }
#define LIMIT(name, letter, member, bare, help) \
	{ name, letter, HL_LIMIT, "[N]", help, set_number, AT(options.text.member), .implied = (bare) }
#define BUDGET(name, what, help) { name, 0, HL_VALUE, "LIMIT", help, add_budget, .metric = (what) }
#define EXPORT(id, name, letter, help, ...) \
	{ name, letter, HL_VALUE, "FILE", help, add_export, .exporter = &hl_##id##_exporter },

const struct hl_flag hl_report_option_table[] = {
	HEADING("General"),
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
	LIMIT("peak-limit", 'n', rows, "10", "Rows per section (default: up to 5; no N: 10)"),
	LIMIT("sub-peak-limit", 's', stacks, "5", "Whole stacks for each row (no N: 5)"),
	SWITCH("merge-backtraces", 'm', merge_stacks, "0 gives a row for each stack (default: 1)"),
	SWITCH("shorten-templates", 't', shorten_templates, "0 gives whole C++ names (default: 1)"),

	HEADING("Time (WHEN is peak, end, a time such as 12s, or a dump's number or label)"),
	FLAG("growth", 0, options.growth, "Lines that keep growing, in bytes per second"),
	FLAG("list-dumps", 0, options.text.dumps, "The dumps, with number, reason and label"),
	{ "at", 0, HL_VALUE, "WHEN", "What was held at that moment", .apply = set_at },
	{ "between", 0, HL_VALUE, "WHEN,WHEN", "What changed between two moments", .apply = set_between },
	FLAG("watch", 0, wants_watch, "Follow a running process, as top does"),
	{ "interval", 0, HL_VALUE, "TIME", "How often --watch redraws (default: 1s)", .apply = set_interval },

	HEADING("Threads, tags, sizes and variables"),
	FLAG("threads", 0, options.text.threads, "What each thread allocated and holds"),
	FLAG("tags", 0, options.text.tags, "What each thread's tags allocated and hold"),
	{ "aggregate-threads", 0, HL_VALUE, "REGEX", "Merge threads by name prefix (repeatable)", .apply = add_thread_pattern },
	{ "rules", 0, HL_VALUE, "FILE", "Merge threads by mtag-postprocess's rules", add_thread_rules,
	  AT(thread_rule_files) },
	FLAG("sizes", 0, options.text.sizes, "Histograms of sizes and of reallocs"),
	FLAG("globals", 0, options.text.globals, "The largest global and thread-local variables"),

	HEADING("Filters (repeatable)"),
	{ "filter-bt-function", 0, HL_VALUE, "TEXT", "Only stacks with this in a function's name", add_word,
	  AT(options.filter.functions) },
	{ "filter-module", 0, HL_VALUE, "NAME", "Only stacks with this in a binary's name", add_word,
	  AT(options.filter.modules) },

	HEADING("Who is blamed (repeatable; * is any text)"),
	{ "skip-function", 0, HL_VALUE, "PATTERN", "An allocator of yours: blame its caller", add_word,
	  AT(options.owners.skipped) },
	{ "alloc-fn", 0, HL_VALUE, "PATTERN", "massif's name for --skip-function", add_word, AT(options.owners.skipped) },
	{ "own-code", 0, HL_VALUE, "PATTERN", "Installed files, binaries or Python packages that are yours",
	  add_word, AT(options.owners.own) },

	HEADING("Leaks"),
	{ "suppressions", 0, HL_VALUE, "FILE", "LeakSanitizer's leak:PATTERN lines", add_rules, AT(rule_files) },
	FLAG("disable-embedded-suppressions", 0, options.suppress.no_embedded, "Ignore the program's own rules"),
	FLAG("disable-builtin-suppressions", 0, options.suppress.no_built_in, "Also list what the runtime keeps for itself"),
	SWITCH("print-suppressions", 0, print_suppressions, "What each rule hides (default: 0)"),

	HEADING("Budgets (64M, or with -d a margin such as +5%; exit status 2 unless kept)"),
	BUDGET("max-peak", HL_METRIC_PEAK, "Limit the peak heap"),
	BUDGET("max-leaked", HL_METRIC_LEAKED, "Limit unsuppressed live memory at exit"),
	BUDGET("max-allocs", HL_METRIC_ALLOCS, "Limit the number of allocations"),
	BUDGET("max-rss", HL_METRIC_RSS, "Limit the peak RSS, less heapline's own"),
	BUDGET("max-pooled", HL_METRIC_POOLED, "Limit the peak of the program's own pools"),
	FLAG("heap-only", 0, options.heap_only,
	     "Let --max-peak and --max-leaked ignore memory that heapline did not see"),

	HEADING("Several processes"),
	NUMBER("top", 0, top, 1, "The N heaviest ranks and nodes (default: 10)"),
	{ "all", 0, HL_NO_VALUE, NULL, "List all ranks and nodes", set_highest, AT(options.top) },
	NUMBER("rank", 0, rank, 0, "Report on this rank only"),
	NUMBER("pid", 0, pid, 0, "Report on this process only"),
	FLAG("merge", 0, options.merge, "Sum the details over all processes"),

	HEADING("Names"),
	{ "sysroot", 0, HL_VALUE, "DIR", "Look for the binaries below this folder", set_word, AT(options.search.sysroot) },
	{ "debug-dir", 0, HL_VALUE, "DIR", "Also look for debug files here (repeatable)", add_word,
	  AT(options.search.debug_dirs) },

	HEADING("Output files (- is standard output, and silences the text)"),
	HL_EXPORTERS(EXPORT)
	FLAG("no-source", 0, options.omits_sources, "Leave the lines of source files out of --html"),
	{ "flamegraph-cost-type", 0, HL_VALUE, "COST",
	  "allocations (default for -F), peak (for the others), temporary, leaked, resident or allocated",
	  .apply = set_flame_cost },
	{ "massif-threshold", 0, HL_VALUE, "PERCENT", "-M joins smaller branches (default: 1)",
	  .apply = set_threshold },
	{ "massif-detailed-freq", 0, HL_VALUE, "N",
	  "Each Nth snapshot of -M has a tree; 0 for only the peak (default: 2)", set_frequency,
	  AT(options.massif_frequency) },
	{ "indent", 0, HL_BOOLEAN, "[0|1]", "Indent the JSON (default: output:indent)",
	  set_override, AT(options.indent) },
	{ "stack-tree", 0, HL_BOOLEAN, "[0|1]", "The JSON's stacks as a tree of nodes (default: output:stack-tree)",
	  set_override, AT(options.stack_tree) },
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
	hl_string_list_free(&options->search.debug_dirs);
}
