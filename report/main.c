/* heapline-report: reads what heapline recorded, and says where the memory went. */
#include "report/analyse/budget/evaluate.h"
#include "report/analyse/view/unseen_warning.h"
#include "report/model/hidden.h"
#include "report/options.h"
#include "report/util/escape.h"
#include "report/util/output.h"
#include "report/util/progress.h"
#include "report/write/text/run.h"

#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_BUDGET = 2 };

static void complain(const char *prefix, const char *message, const char *suffix)
{
	hl_progress_end();
	hl_print_line(stderr, "heapline-report: %s%s%s", prefix, message, suffix);
}

static void complain_of_all(const char *prefix, const struct hl_string_list *messages)
{
	for (size_t i = 0; i < messages->count; i++)
		complain(prefix, messages->items[i], "");
}

static void print_diagnostics(const char *prefix, const struct hl_diagnostics *list,
                              enum hl_severity severity, const char *suffix)
{
	for (size_t i = 0; i < list->count; i++)
		if (hl_diagnostic_severity(&list->items[i]) == severity)
			complain(prefix, list->items[i].text, suffix);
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
	struct hl_printer out = hl_printer_open(stderr, &report->options, &report->stacks);
	hl_text_write_budgets(&out, report);
	hl_printer_close(&out);
}

/* Returns the exit status, or a negative errno. */
static int write_all(const struct hl_command *command, struct hl_report *report, struct hl_error *error)
{
	hl_unseen_warn(report);

	int result = hl_command_check(command, report, error);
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
		result = hl_watch(command, &report);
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
