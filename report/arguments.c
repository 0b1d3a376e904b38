/* Uses getopt_long: popt knows no abbreviations, and would take the input in "-l run.csv" for a value. */
#include "report/options.h"

#include "common/options/units.h"
#include "report/util/path.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

/* What getopt_long returns for an input, and for the long name in the table's first row. */
enum { INPUT = 1, FIRST_ROW = 256 };

struct syntax {
	char *letters;
	struct option *names;
};

static struct syntax make_syntax(void)
{
	/* "-" returns inputs in their order, and ":" leaves the error messages to us. */
	struct syntax syntax = { hl_copy("-:"), hl_alloc(hl_report_option_count + 1, sizeof *syntax.names) };

	for (size_t i = 0, named = 0; i < hl_report_option_count; i++) {
		const struct hl_flag *option = &hl_report_option_table[i];
		int colons = option->form == HL_NO_VALUE ? no_argument
		             : option->form == HL_VALUE  ? required_argument
		                                         : optional_argument;
		if (option->name)
			syntax.names[named++] =
				(struct option){ option->name, colons, NULL, FIRST_ROW + (int)i };
		if (option->letter)
			hl_append(&syntax.letters, "%c%.*s", option->letter, colons, "::");
	}
	return syntax;
}

static const struct hl_flag *option_of(int code)
{
	for (size_t i = 0; code && i < hl_report_option_count; i++)
		if (code == FIRST_ROW + (int)i || code == hl_report_option_table[i].letter)
			return &hl_report_option_table[i];
	return NULL;
}

static int fail_on_long_name(const char *word, struct hl_error *error)
{
	char *start = hl_format("%.*s", (int)strcspn(word + 2, "="), word + 2), *choices = hl_copy("");

	for (size_t i = 0; *start && i < hl_report_option_count; i++)
		if (hl_report_option_table[i].name && hl_starts_with(hl_report_option_table[i].name, start))
			hl_append(&choices, "%s--%s", *choices ? ", " : "", hl_report_option_table[i].name);
	if (*choices)
		hl_error_set(error, "--%s could be any of %s", start, choices);
	else
		hl_error_set(error, "--%s: unknown option (see --help)", start);
	free(choices);
	free(start);
	return -EINVAL;
}

static int fail_on_option(const char *word, struct hl_error *error)
{
	const struct hl_flag *option = option_of(optopt);

	if (option)
		return HL_FAIL(error, -EINVAL, "--%s %s (see --help)", option->name,
		               option->form == HL_NO_VALUE ? "takes no value" : "needs a value");
	if (optopt)
		return HL_FAIL(error, -EINVAL, "-%c: unknown option (see --help)", optopt);
	return fail_on_long_name(word, error);
}

/* Whether the word after a switch is its value. In "-p 2" it is a bad value, unless a file has that name. */
static bool is_meant_as_boolean(const char *word)
{
	bool ignored;

	return hl_parse_bool(word, &ignored) ||
	       (*word && !word[strspn(word, "0123456789")] && access(word, F_OK) != 0);
}

/* Whether the word after -n or -s is its value: a number is, and so is any word that is no option or file. */
static bool is_meant_as_number(const char *word)
{
	const char *digits = word + (*word == '-');

	return (*digits && !digits[strspn(digits, "0123456789")]) ||
	       (*word != '-' && access(word, F_OK) != 0);
}

static int take_word(struct hl_command *command, int code, char **argv, struct hl_error *error)
{
	const struct hl_flag *option = option_of(code);
	const char *value = optarg;

	if (code == INPUT) {
		hl_string_list_add(&command->inputs, "%s", hl_path_of_input(value));
		return 0;
	}
	if (!option)
		return fail_on_option(argv[optind - 1], error);
	if (option->form == HL_BOOLEAN && !value && argv[optind] && is_meant_as_boolean(argv[optind]))
		value = argv[optind++];
	if (option->form == HL_LIMIT && !value)
		value = argv[optind] && is_meant_as_number(argv[optind]) ? argv[optind++] : option->implied;
	if (value && !*value)
		return HL_FAIL(error, -EINVAL, "--%s needs a value that is not empty", option->name);
	return option->apply(&(struct hl_argument){ option, value, command, error });
}

static bool has_budget_for_heap_bytes(const struct hl_report_options *options)
{
	for (size_t i = 0; i < options->budgets.count; i++)
		if (options->budgets.items[i].metric == HL_METRIC_PEAK ||
		    options->budgets.items[i].metric == HL_METRIC_LEAKED)
			return true;
	return false;
}

/* Refuses the options that have no meaning together. */
static int check_pairs(const struct hl_command *command, struct hl_error *error)
{
	enum { WATCH = 1, GROWTH = 2, AT = 4, BETWEEN = 8, THREADS = 16, TAGS = 32, SIZES = 64 };
	enum { DUMPS = 128, GLOBALS = 256, TABLES = THREADS | TAGS | SIZES | DUMPS | GLOBALS };
	const struct hl_report_options *options = &command->options;
	const struct {
		const char *name;
		bool is_given;
		unsigned clashes; /* bit N: it cannot be used with row N. The enums above name the bits */
	} given[] = {
		{ "--watch", command->wants_watch, 0 },
		{ "--growth", options->growth, WATCH },
		{ "--at", options->at.kind, WATCH | GROWTH },
		{ "--between", options->between[0].kind, WATCH | AT },
		{ "--threads", options->text.threads, WATCH | GROWTH },
		{ "--tags", options->text.tags, WATCH | GROWTH },
		{ "--sizes", options->text.sizes, WATCH | GROWTH | AT | BETWEEN },
		{ "--list-dumps", options->text.dumps, WATCH | GROWTH },
		{ "--globals", options->text.globals, WATCH | GROWTH | AT | BETWEEN },
		{ "-d", options->baselines.count, WATCH | GROWTH | BETWEEN | DUMPS | GLOBALS },
		{ "--merge", options->merge, GROWTH | DUMPS | GLOBALS },
		{ "--filter-bt-function", options->filter.functions.count, GLOBALS },
		{ "a budget", options->budgets.count, WATCH | AT | BETWEEN },
		{ "an output file", command->exports.count, WATCH },
		{ "-s", options->text.stacks >= 0, WATCH | TABLES },
		{ "--suppressions", command->rule_files.count, WATCH | AT | BETWEEN },
		{ "--print-suppressions", options->text.print_suppressions,
		  WATCH | GROWTH | AT | BETWEEN | TABLES },
	};

	for (size_t i = 0; i < HL_COUNT_OF(given); i++)
		for (size_t other = 0; given[i].is_given && other < i; other++)
			if (given[other].is_given && given[i].clashes >> other & 1)
				return HL_FAIL(error, -EINVAL, "%s cannot be used with %s", given[i].name,
				               given[other].name);
	if (command->interval_ns && !command->wants_watch)
		return HL_FAIL(error, -EINVAL, "--interval is for --watch");
	if (options->heap_only && !has_budget_for_heap_bytes(options))
		return HL_FAIL(error, -EINVAL, "--heap-only is for --max-peak and --max-leaked");
	if (options->omits_sources && !(command->needs & HL_TAKES_SOURCES))
		return HL_FAIL(error, -EINVAL, "--no-source is for --html");
	if ((options->indent >= 0 || options->stack_tree >= 0) && !(command->needs & HL_TAKES_LAYOUT))
		return HL_FAIL(error, -EINVAL, "--%s is for --json and --lua",
		               options->indent >= 0 ? "indent" : "stack-tree");
	return 0;
}

static int check_whole(const struct hl_command *command, struct hl_error *error)
{
	const struct hl_report_options *options = &command->options;

	if (!command->inputs.count && command->exports.count) /* as in "--json run.csv" */
		return HL_FAIL(error, -EINVAL,
		               "no input is named: \"%s\" is where the output goes (see --help)",
		               command->exports.items[command->exports.count - 1].path);
	if (!command->inputs.count && options->baselines.count)
		return HL_FAIL(error, -EINVAL, "name the new run too: -d OLD NEW");
	if (!command->inputs.count)
		return HL_FAIL(error, -EINVAL, "name a record, a profile or a folder of them (see --help)");
	for (size_t i = 0; !options->baselines.count && i < options->budgets.count; i++)
		if (options->budgets.items[i].form != HL_BUDGET_ABSOLUTE)
			return HL_FAIL(error, -EINVAL,
			               "--%s %s is a margin over an old run: name that with -d",
			               options->budgets.items[i].option, options->budgets.items[i].text);
	int result = hl_search_check(&options->search, error);
	return result < 0 ? result : check_pairs(command, error);
}

/* Works out what the outputs need. Rules for threads imply --threads if nothing else uses them. */
static void settle_needs(struct hl_command *command)
{
	struct hl_report_options *options = &command->options;

	options->wants_threads =
		options->text.threads || options->text.tags || command->needs & HL_NEEDS_THREADS;
	if (!options->wants_threads && (options->aggregation.rules.count || command->thread_rule_files.count))
		options->wants_threads = options->text.threads = true;
	options->wants_trace = command->needs & HL_NEEDS_TRACE;
	options->exports_history =
		command->needs & HL_NEEDS_HISTORY || (command->wants_watch && !options->merge);
}

static bool only_asks(const struct hl_command *command)
{
	return command->wants_help || command->wants_version;
}

int hl_command_parse(struct hl_command *command, int argc, char **argv, struct hl_error *error)
{
	struct syntax syntax = make_syntax();
	int result = 0, code;

	*command = hl_command_defaults();
	while (result == 0 && !only_asks(command) &&
	       (code = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) != -1)
		result = take_word(command, code, argv, error);
	free(syntax.letters);
	free(syntax.names);
	if (result < 0 || only_asks(command))
		return result;
	while (optind < argc) /* after "--" */
		hl_string_list_add(&command->inputs, "%s", hl_path_of_input(argv[optind++]));
	settle_needs(command);
	return check_whole(command, error);
}
