/* heapline-report: reads what heapline recorded, and says where the memory went. */
#include "report/analyse/budget/evaluate.h"
#include "report/analyse/view/checks.h"
#include "report/analyse/view/unseen_warning.h"
#include "report/arguments.h"
#include "report/help.h"
#include "report/input/input.h"
#include "report/model/hidden.h"
#include "report/util/escape.h"
#include "report/util/output.h"
#include "report/util/path.h"
#include "report/util/progress.h"
#include "report/watch.h"
#include "report/write/text/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_BUDGET = 2, USUAL_INTERVAL_NS = 1000000000 };

static void complain(const char *prefix, const char *message, const char *suffix)
{
	hl_progress_end();
	hl_print_line(stderr, "heapline-report: %s%s%s", prefix, message, suffix);
}

static void complain_of_all(const char *prefix, const struct hl_string_list *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		complain(prefix, notes->items[i], "");
}

static void print_diagnostics(const char *prefix, const struct hl_diagnostics *list,
                              enum hl_severity severity, const char *suffix)
{
	for (size_t i = 0; i < list->count; i++)
		if (hl_diagnostic_severity(&list->items[i]) == severity)
			complain(prefix, list->items[i].text, suffix);
}

static void claim_rule_files(const struct hl_string_list *files, struct hl_run *run)
{
	for (size_t i = 0; i < files->count; i++) {
		char *target = hl_path_follow(files->items[i]);
		hl_run_add_input(run, target);
		free(target);
	}
}

/* Whether the path holds a recording, which no output may replace. A new pack may replace an old one, unless
 * packs are inputs too: in "--pack *.hlpack", the output's name was forgotten. */
static bool is_protected(const char *path, const struct hl_exporter *exporter, const struct hl_run *run)
{
	return hl_input_is_known(path) &&
	       !(exporter == &hl_pack_exporter && !run->packs.count && hl_input_is_pack(path));
}

static int check_paths(const struct hl_command *command, struct hl_report *report, struct hl_error *error)
{
	struct hl_strings targets = { 0 };
	int result = 0;

	claim_rule_files(&command->rule_files, &report->run);
	claim_rule_files(&command->thread_rule_files, &report->run);
	for (size_t i = 0; result == 0 && i < command->exports.count; i++) {
		const char *path = command->exports.items[i].path;
		char *target = hl_path_follow(path), *identity = hl_path_identity(target);
		bool is_file = strcmp(path, "-") != 0;
		hl_intern(&targets, identity);
		if (is_file &&
		    (hl_run_has_input(&report->run, target) || hl_run_has_input(&report->baseline, target)))
			result = HL_FAIL(error, -EINVAL, "%s is an input, so it is not overwritten", path);
		else if (is_file && /* as in "--csv rank*.csv" */
		         is_protected(target, command->exports.items[i].option->exporter, &report->run))
			result = HL_FAIL(error, -EINVAL, "%s holds a recording, so it is not overwritten",
			                 path);
		else if (targets.copies.count <= i)
			result = HL_FAIL(error, -EINVAL, "two outputs cannot both go to %s", path);
		free(identity);
		free(target);
	}
	hl_strings_free(&targets);
	return result;
}

/* Runs before anything is written, so that a refused command changes no file. */
static int check_exports(const struct hl_command *command, struct hl_report *report, struct hl_error *error)
{
	int result = check_paths(command, report, error);

	for (size_t i = 0; result == 0 && i < command->exports.count; i++)
		result = hl_export_check(command->exports.items[i].option->exporter, report,
		                         command->exports.items[i].path, error);
	if (result == 0 && command->options.flame_cost != HL_COST_COUNT && !(command->needs & HL_TAKES_COST))
		hl_string_list_add(
			&report->remarks,
			"--flamegraph-cost-type has no effect without -F, --svg, --graph or --html");
	if (result == 0 && command->massif_option && !(command->needs & HL_TAKES_MASSIF))
		hl_string_list_add(&report->remarks, "--%s has no effect without -M", command->massif_option);
	return result;
}

static int write_one(struct hl_report *report, const struct hl_exporter *exporter, const char *path,
                     bool *used_stdout, struct hl_error *error)
{
	struct hl_output output;
	int result = hl_output_open(&output, path, error);

	if (result < 0)
		return result;
	*used_stdout |= output.stream == stdout;
	if (exporter != &hl_text_exporter && isatty(fileno(output.stream)))
		hl_progress_disable();
	result = hl_export_write(exporter, report, path, output.stream, error);
	hl_progress_end();
	if (result == 0)
		return hl_output_close(&output, error);
	hl_output_discard(&output);
	return result;
}

/* When an export takes standard output, there is no text report. Its warnings and budgets go to stderr. */
static void tell_essentials(struct hl_report *report)
{
	print_diagnostics("warning: ", &report->job.warnings, HL_SEVERITY_WARNING, "");
	complain_of_all("warning: ", &report->warnings);
	struct hl_page page = hl_page_open(report, stderr);
	hl_text_write_budgets(&page);
	hl_page_close(&page);
}

/* Returns the exit status, or a negative errno. */
static int write_all(const struct hl_command *command, struct hl_report *report, struct hl_error *error)
{
	hl_unseen_warn(report);

	int result = hl_view_check_time(report, error);
	if (result == 0)
		result = hl_view_check_filter(report, error);
	if (result == 0 && hl_options_want_tables(&report->options))
		result = hl_view_check_data(report,
		                            report->options.text.threads ? "--threads"
		                            : report->options.text.tags  ? "--tags"
		                            : report->options.text.sizes ? "--sizes"
		                            : report->options.text.dumps ? "--list-dumps"
		                                                         : "--globals",
		                            error);
	if (result == 0)
		result = check_exports(command, report, error);
	bool silenced = false, kept = result == 0 && hl_budgets_evaluate(report);

	for (size_t i = 0; result == 0 && i < command->exports.count; i++)
		result = write_one(report, command->exports.items[i].option->exporter,
		                   command->exports.items[i].path, &silenced, error);
	if (result < 0)
		return result;
	if (silenced) {
		tell_essentials(report);
	} else {
		result = write_one(report, &hl_text_exporter, "-", &silenced, error);
		if (!kept && !isatty(STDOUT_FILENO))
			hl_string_list_add(&report->remarks,
			                   "a budget is not kept: the end of the report says why");
	}
	hl_hidden_strip_all(&report->hidden_folders, &report->remarks);
	complain_of_all("", &report->remarks);
	return result < 0 ? result : kept ? EXIT_SUCCESS : EXIT_BUDGET;
}

/* Runs last, since the stacks of a job are read on demand, and any of them may still match. */
static void tell_unmatched_patterns(struct hl_report *report)
{
	struct hl_string_list unmatched = { 0 };

	hl_owners_note_unmatched(report->owners, &unmatched);
	complain_of_all("warning: ", &unmatched);
	hl_string_list_free(&unmatched);
}

static bool is_first_and_running(const struct hl_process *process)
{
	return process->first && process->exit_state == HL_EXIT_RUNNING;
}

/* Whether the process still runs, or has a child that may have yet to write its files. */
static bool is_unfinished(const struct hl_process *process)
{
	return !process->pack &&
	       (process->exit_state == HL_EXIT_RUNNING || process->unseen_children.of_unknown_size);
}

/* Whether all inputs can be read again, which a pipe cannot. */
static bool are_files(const struct hl_string_list *inputs)
{
	struct stat status;

	for (size_t i = 0; i < inputs->count; i++)
		if (stat(inputs->items[i], &status) == 0 && !S_ISREG(status.st_mode) &&
		    !S_ISDIR(status.st_mode))
			return false;
	return true;
}

/* A helper process such as Python's resource tracker ends just after the program. Waits for such
 * processes, so that the result of a budget does not depend on how soon the report was started. */
static int await_helpers(struct hl_report *report, const struct hl_string_list *inputs)
{
	enum { LOOKS = 4, FIRST_PAUSE_US = 100000 };
	int result = 0;

	for (int look = 0; result == 0 && look < LOOKS && hl_run_find(&report->run, is_unfinished) &&
	                   !hl_run_find(&report->run, is_first_and_running);
	     look++) {
		usleep(FIRST_PAUSE_US << look);
		result = hl_report_reread(report, inputs);
	}
	return result;
}

static int run_command(const struct hl_command *command)
{
	struct hl_report report;
	struct hl_error error;
	int result = hl_report_open(&report, &command->inputs, &command->options);

	if (result == 0 && command->options.budgets.count && are_files(&command->inputs) &&
	    are_files(&command->options.baselines))
		result = await_helpers(&report, &command->inputs);
	for (size_t i = 0; report.has_hidden && i < command->exports.count; i++)
		hl_hidden_add_folder(&report.hidden_folders, command->exports.items[i].path);
	for (size_t i = 0; report.has_hidden && i < command->thread_rule_files.count; i++)
		hl_hidden_add_folder(&report.hidden_folders, command->thread_rule_files.items[i]);
	for (size_t i = 0; report.has_hidden && i < command->rule_files.count; i++)
		hl_hidden_add_folder(&report.hidden_folders, command->rule_files.items[i]);
	hl_hidden_strip_all(&report.hidden_folders, &report.options.suppress.warnings);
	complain_of_all("warning: ", &report.options.suppress.warnings);
	hl_hidden_strip_all(&report.hidden_folders, &report.options.aggregation.warnings);
	complain_of_all("warning: ", &report.options.aggregation.warnings);
	if (result == 0 && command->wants_watch)
		result = hl_watch(&report, &command->inputs,
		                  command->interval_ns ? command->interval_ns : USUAL_INTERVAL_NS);
	if (result < 0 || command->wants_watch) {
		print_diagnostics("", &report.run.diagnostics, HL_SEVERITY_ERROR, "");
	} else {
		result = write_all(command, &report, &error);
		print_diagnostics("", &report.run.diagnostics, HL_SEVERITY_ERROR, " (skipped)");
		print_diagnostics("", &report.run.diagnostics, HL_SEVERITY_NOTE, "");
		if (result < 0) {
			hl_hidden_strip(&report.hidden_folders, error.message);
			complain("", error.message, "");
		}
	}
	if (result >= 0)
		tell_unmatched_patterns(&report);
	hl_report_close(&report);
	return result;
}

static int print_help_or_version(const struct hl_command *command)
{
	struct hl_output output;
	struct hl_error error;
	int result = hl_output_open(&output, "-", &error);

	if (result == 0) {
		if (command->wants_help)
			hl_print_report_help(output.stream);
		else
			fputs("heapline-report " PACKAGE_VERSION "\n", output.stream);
		result = hl_output_close(&output, &error);
	}
	if (result < 0)
		complain("", error.message, "");
	return result;
}

int main(int argc, char **argv)
{
	struct hl_command command;
	struct hl_error error;
	int result = hl_command_parse(&command, argc, argv, &error);

	if (result < 0)
		complain("", error.message, "");
	else if (command.wants_help || command.wants_version)
		result = print_help_or_version(&command);
	else
		result = run_command(&command);
	hl_command_free(&command);
	return result < 0 ? EXIT_FAILURE : result;
}
