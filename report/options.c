#include "report/options.h"

#include <string.h>

enum { DEFAULT_TOP = 10 };

#define AS_ID(name, help) OPTION_##name,
#define AS_WRITER(name, help) [OPTION_##name] = hl_write_##name,
#define AS_ROW(name, help) { #name, 0, POPT_ARG_STRING, NULL, OPTION_##name, help, "FILE" },

enum option_id {
	TOP = 1,
	ALL,
	RANK,
	PID,
	MERGE,
	SYSROOT,
	DEBUG_DIR,
	HELP,
	VERSION_WANTED,
	HL_EXPORTERS(AS_ID)
};

static hl_writer *const writers[] = { HL_EXPORTERS(AS_WRITER) };

static struct poptOption job_options[] = {
	{ "top", 0, POPT_ARG_STRING, NULL, TOP, "List the N heaviest ranks and nodes (default: 10)", "N" },
	{ "all", 0, POPT_ARG_NONE, NULL, ALL, "List all of them", NULL },
	{ "rank", 0, POPT_ARG_STRING, NULL, RANK, "Report on this rank only", "N" },
	{ "pid", 0, POPT_ARG_STRING, NULL, PID, "Report on this process only", "N" },
	{ "merge", 0, POPT_ARG_NONE, NULL, MERGE, "Sum the details over all processes", NULL },
	POPT_TABLEEND,
};

static struct poptOption name_options[] = {
	{ "sysroot", 0, POPT_ARG_STRING, NULL, SYSROOT, "Look for the binaries below this folder", "DIR" },
	{ "debug-dir", 0, POPT_ARG_STRING, NULL, DEBUG_DIR, "Also look for debug files here (repeatable)",
	  "DIR" },
	POPT_TABLEEND,
};

static struct poptOption export_options[] = { HL_EXPORTERS(AS_ROW) POPT_TABLEEND };

static const struct poptOption all_options[] = {
	{ "help", 'h', POPT_ARG_NONE, NULL, HELP, "Show this help", NULL },
	{ "version", 'v', POPT_ARG_NONE, NULL, VERSION_WANTED, "Show the version", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, job_options, 0, "Several processes:", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, name_options, 0, "Names:", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, export_options, 0,
	  "Output files (- is standard output, and silences the text):", NULL },
	POPT_TABLEEND,
};

/* popt's own numbers would take 010 for 8. */
static int parse_number(const char *option, const char *text, int lowest, int *number, struct hl_error *error)
{
	const char *at = text;
	uint64_t value;

	if (!hl_scan_number(&at, 10, &value) || *at || value > INT_MAX || (int)value < lowest)
		return HL_FAIL(error, -EINVAL, "%s needs a whole number from %d, not \"%s\"", option, lowest,
		               text);
	*number = (int)value;
	return 0;
}

static int apply(struct hl_command *command, int id, const char *value, struct hl_error *error)
{
	struct hl_report_options *options = &command->options;

	switch (id) {
	case TOP: {
		int top = 0, result = parse_number("--top", value, 1, &top, error);
		options->top = (size_t)top;
		return result;
	}
	case ALL:
		options->top = SIZE_MAX;
		return 0;
	case RANK:
		return parse_number("--rank", value, 0, &options->rank, error);
	case PID:
		return parse_number("--pid", value, 0, &options->pid, error);
	case MERGE:
		options->merge = true;
		return 0;
	case SYSROOT:
		free(options->search.sysroot);
		options->search.sysroot = hl_copy(value);
		return 0;
	case DEBUG_DIR:
		HL_PUSH(options->search.debug_dirs, hl_copy(value));
		return 0;
	default:
		if (!*value)
			return HL_FAIL(error, -EINVAL, "an output file needs a name");
		HL_PUSH(command->exports, { writers[id], hl_copy(value) });
		return 0;
	}
}

int hl_command_parse(struct hl_command *command, int argc, char **argv, struct hl_error *error)
{
	poptContext context = poptGetContext("heapline-report", argc, (const char **)argv, all_options, 0);
	int id;

	if (!context)
		hl_out_of_memory();
	*command = (struct hl_command){ .options = { .top = DEFAULT_TOP, .rank = -1, .pid = -1 },
		                        .context = context };
	poptSetOtherOptionHelp(context, "[OPTION...] FILE_OR_DIR...");
	while ((id = poptGetNextOpt(context)) > 0) {
		if (id == HELP) {
			poptPrintHelp(context, stdout, 0);
			return 0;
		}
		if (id == VERSION_WANTED) {
			puts("heapline-report " PACKAGE_VERSION);
			return 0;
		}
		char *value = poptGetOptArg(context);
		int result = apply(command, id, value ? value : "", error);
		free(value);
		if (result < 0)
			return result;
	}
	if (id < -1)
		return HL_FAIL(error, -EINVAL, "%s: %s (see --help)", poptBadOption(context, 0),
		               poptStrerror(id));
	command->inputs = poptGetArgs(context);
	if (command->inputs)
		return 0;
	if (command->exports.count) /* as in "--json run.csv" */
		return HL_FAIL(error, -EINVAL,
		               "no input is named: \"%s\" is where the output goes (see --help)",
		               command->exports.items[command->exports.count - 1].path);
	return HL_FAIL(error, -EINVAL, "name a record, a profile or a folder of them (see --help)");
}

void hl_command_free(struct hl_command *command)
{
	for (size_t i = 0; i < command->exports.count; i++)
		free(command->exports.items[i].path);
	free(command->exports.items);
	for (size_t i = 0; i < command->options.search.debug_dirs.count; i++)
		free(command->options.search.debug_dirs.items[i]);
	free(command->options.search.debug_dirs.items);
	free(command->options.search.sysroot);
	poptFreeContext(command->context);
}
