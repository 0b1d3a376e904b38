/* heapline-report: reads what heapline recorded, and says where the memory went. */
#include "report/options.h"
#include "report/read/input.h"
#include "report/util/escape.h"
#include "report/util/output.h"
#include "report/util/path.h"

#include <string.h>

static void complain(const char *prefix, const char *message, const char *suffix)
{
	hl_print_line(stderr, "heapline-report: %s%s%s", prefix, message, suffix);
}

static void complain_of_all(const char *prefix, const struct hl_notes *notes, const char *suffix)
{
	for (size_t i = 0; i < notes->count; i++)
		complain(prefix, notes->items[i], suffix);
}

/* Before anything is written. */
static int check_exports(const struct hl_command *command, struct hl_run *run, struct hl_error *error)
{
	struct hl_strings taken = { 0 };
	int result = 0;

	for (size_t i = 0; result == 0 && i < command->exports.count; i++) {
		const char *path = command->exports.items[i].path;
		char *target = hl_path_follow(path), *identity = hl_path_identity(target);
		hl_intern(&taken, identity);
		if (strcmp(path, "-") != 0 && hl_run_has_input(run, target))
			result = HL_FAIL(error, -EINVAL, "%s is an input, so it is not overwritten", path);
		else if (strcmp(path, "-") != 0 && hl_input_is_known(target)) /* as in "--csv rank*.csv" */
			result = HL_FAIL(error, -EINVAL, "%s holds a recording, so it is not overwritten",
			                 path);
		else if (taken.copies.count <= i)
			result = HL_FAIL(error, -EINVAL, "two outputs cannot both go to %s", path);
		free(identity);
		free(target);
	}
	hl_strings_free(&taken);
	return result;
}

static int write_one(struct hl_report *report, hl_writer *write, const char *path, bool *used_stdout,
                     struct hl_error *error)
{
	struct hl_output output;
	int result = hl_output_open(&output, path, error);

	if (result < 0)
		return result;
	*used_stdout |= output.stream == stdout;
	write(report, output.stream);
	return hl_output_close(&output, error);
}

static int write_all(const struct hl_command *command, struct hl_report *report, struct hl_error *error)
{
	int result = check_exports(command, &report->run, error);
	bool silenced = false;

	for (size_t i = 0; result == 0 && i < command->exports.count; i++)
		result = write_one(report, command->exports.items[i].write, command->exports.items[i].path,
		                   &silenced, error);
	if (result < 0)
		return result;
	if (!silenced)
		return write_one(report, hl_write_text, "-", &silenced, error);
	complain_of_all("warning: ", &report->job.warnings, "");
	return 0;
}

static int run_command(const struct hl_command *command)
{
	struct hl_report report;
	struct hl_error error;
	int result = hl_report_open(&report, command->inputs, &command->options);

	if (result < 0) {
		complain_of_all("", &report.run.failures, "");
	} else {
		result = write_all(command, &report, &error);
		complain_of_all("", &report.run.failures, " (skipped)");
		complain_of_all("", &report.run.notes, "");
		if (result < 0)
			complain("", error.message, "");
	}
	hl_report_close(&report);
	return result;
}

int main(int argc, char **argv)
{
	struct hl_command command;
	struct hl_error error;
	int result = hl_command_parse(&command, argc, argv, &error);

	if (result < 0)
		complain("", error.message, "");
	else if (command.inputs)
		result = run_command(&command);
	hl_command_free(&command);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
