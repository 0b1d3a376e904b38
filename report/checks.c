#include "report/options.h"

#include "report/analyse/view/checks.h"
#include "report/input/input.h"
#include "report/util/path.h"

#include <string.h>

static void add_as_inputs(const struct hl_string_list *files, struct hl_run *run)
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

	add_as_inputs(&command->rule_files, &report->run);
	add_as_inputs(&command->thread_rule_files, &report->run);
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

/* The first option that asks for a table in place of the sections. */
static const char *table_option(const struct hl_text_options *text)
{
	if (text->threads || text->tags)
		return text->threads ? "--threads" : "--tags";
	return text->sizes ? "--sizes" : text->dumps ? "--list-dumps" : "--globals";
}

int hl_command_check(const struct hl_command *command, struct hl_report *report, struct hl_error *error)
{
	int result = hl_view_check_time(report, error);

	if (result == 0)
		result = hl_view_check_filter(report, error);
	if (result == 0 && hl_options_want_tables(&report->options))
		result = hl_view_check_data(report, table_option(&report->options.text), error);
	if (result == 0)
		result = check_paths(command, report, error);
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
