/* heapline: prepares the environment and the record, and then becomes the program. */
#include "launcher/arguments.h"
#include "launcher/config_file.h"
#include "launcher/library.h"
#include "launcher/message.h"
#include "launcher/output.h"
#include "launcher/preload.h"
#include "launcher/program.h"
#include "launcher/settings.h"
#include "launcher/target.h"

#include <errno.h>
#include <string.h>

static void find_program(const char *name, char path[PATH_MAX], struct hl_target *target)
{
	int result = hl_program_find(name, path);

	if (result == -ENOENT || result == -ENOTDIR)
		hl_die(HL_EXIT_NOT_FOUND, "cannot find the program '%s'", name);
	if (result < 0)
		hl_die(HL_EXIT_CANNOT_RUN, "cannot run %s: %s", name, strerror(-result));
	result = hl_target_inspect(target, path);
	if (result < 0)
		hl_die(HL_EXIT_CANNOT_RUN, "cannot run %s: its interpreter %s: %s", name, target->path,
		       strerror(-result));
}

int main(int argc, char **argv)
{
	char program[PATH_MAX], library[PATH_MAX];
	struct hl_target target;

	hl_output_leave_enclosing_run();
	struct hl_request request = hl_arguments_read(argc, argv);
	if (!request.summary_only && !hl_setting_text(HL_OPT_STACK_ENABLED))
		hl_setting_set(HL_OPT_STACK_ENABLED, "true");
	hl_settings_check();
	hl_settings_warn();
	if (request.prints_config) {
		hl_config_print(stdout);
		hl_exit_after_printing();
	}

	/* Whatever can fail comes before the earlier run is removed. */
	find_program(request.command[0], program, &target);
	hl_library_find(library);
	hl_preload_set(target.rejects_library ? NULL : library);
	hl_output_begin(&request, program, !target.rejects_library);

	if (target.obstacle && hl_setting_value(HL_OPT_OUTPUT_VERBOSITY) != HL_SILENT)
		hl_say("warning: %s %s, so %s",
		       hl_setting_value(HL_OPT_INFO_HIDDEN) ? hl_path_name(target.path) : target.path,
		       target.obstacle,
		       target.rejects_library ? "it runs without heapline" : "its heap cannot be seen");
	int result = hl_program_exec(program, request.command);
	hl_output_abandon();
	hl_die(HL_EXIT_CANNOT_RUN, "cannot run %s: %s", request.command[0], strerror(-result));
}
