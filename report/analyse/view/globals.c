#include "report/analyse/view/globals.h"

#include "report/model/hidden.h"
#include "report/symbols/elf/variables.h"
#include "report/util/progress.h"

#include <sys/param.h>

enum { USUALLY_KEPT = 100 };

static bool is_wanted(const struct hl_filter *filter, const char *path)
{
	const char *name = hl_path_name(path);

	return *name && *name != '[' && !hl_starts_with(name, "linux-vdso") &&
	       !hl_starts_with(name, "libheapline.so") && hl_filter_has_module(filter, path);
}

static void conceal(struct hl_report *report, struct hl_globals *globals)
{
	struct hl_strings *strings = &report->stacks.strings;

	for (size_t i = 0; i < globals->largest.count; i++)
		globals->largest.items[i].file =
			hl_hidden_strip_source(strings, globals->largest.items[i].file);
	for (size_t i = 0; i < globals->caveats.count; i++) {
		char *note = hl_copy(hl_hidden_strip_note(strings, globals->caveats.items[i]));
		free(globals->caveats.items[i]);
		globals->caveats.items[i] = note;
	}
}

void hl_globals_find(struct hl_report *report, const struct hl_view *view, struct hl_globals *globals)
{
	const struct hl_report_options *options = &report->options;
	const struct hl_profile_data *data = view->data;
	struct hl_variable_query query = { &options->search, &report->stacks.strings,
		                           hl_view_setting(view, HL_OPT_TOOLS_NM_MAX_SIZE),
		                           (size_t)MAX(options->text.rows, (int)USUALLY_KEPT) };
	char *stripped = hl_copy("");

	globals->is_listed = true;
	if (view->importer)
		hl_string_list_add(&globals->caveats, "Variables are not known from %s.",
		                   view->importer->name);
	else if (!hl_view_setting(view, HL_OPT_TOOLS_NM))
		hl_string_list_add(&globals->caveats, "The run had tools:nm=false.");
	else if (view->process->pack && !options->search.sysroot && !options->search.debug_dirs.count)
		hl_string_list_add(
			&globals->caveats,
			"A pack holds no variables. With --sysroot /, this machine's binaries are used.");
	for (size_t i = 0, count = globals->caveats.count ? 0 : data->builds.count; i < count; i++) {
		const struct hl_build *build = &data->builds.items[i];
		struct hl_module module = { .path = build->module,
			                    .build_id = build->build_id,
			                    .file_size = build->file_size,
			                    .file_mtime_ns = build->file_mtime_ns };
		if (is_wanted(&options->filter, module.path) && !hl_variables_add(&module, &query, globals))
			hl_append(&stripped, "%s%s", *stripped ? ", " : "", hl_path_name(module.path));
		hl_variables_trim(globals, query.most);
		hl_progress("Listing variables", i, count);
	}
	if (*stripped)
		hl_string_list_add(&globals->caveats,
		                   "Only exported variables are known of what is stripped: %s.", stripped);
	free(stripped);
	if (hl_view_setting(view, HL_OPT_INFO_HIDDEN))
		conceal(report, globals);
}
