#include "launcher/arguments.h"

#include "launcher/config_file.h"
#include "launcher/flags.h"
#include "launcher/help.h"
#include "launcher/message.h"
#include "launcher/settings.h"

#include <limits.h>
#include <popt.h>
#include <stdlib.h>
#include <string.h>

/* popt replaces "!#:+" in a value with a later word, and cannot be told not to. So popt gets each word with a
 * blank after each '!'. */
static char *mask(const char *word)
{
	char *masked = hl_allocated(malloc(2 * strlen(word) + 1)), *end = masked;

	for (; *word; word++) {
		*end++ = *word;
		if (*word == '!')
			*end++ = ' ';
	}
	*end = '\0';
	return masked;
}

static char *unmask(char *word)
{
	char *end = word;

	for (const char *at = word; *at; at += at[0] == '!' && at[1] == ' ' ? 2 : 1)
		*end++ = *at;
	*end = '\0';
	return word;
}

static void set_output(const char *name)
{
	if (!*name)
		hl_die(HL_EXIT_FAILED, "-o needs a file name");
	if (hl_is_assignment(name)) {
		char quoted[PATH_MAX];
		struct hl_strbuf text = HL_TEXT(quoted);

		hl_strbuf_add_shell_word(&text, name);
		hl_die(HL_EXIT_FAILED, "-o names the record; for a setting, write -O %s", quoted);
	}
	hl_setting_set(HL_OPT_OUTPUT_NAME, name);
}

static void apply(struct hl_request *request, enum hl_flag_id flag, const char *value)
{
	switch (flag) {
	case HL_ARG_OUTPUT:
		set_output(value);
		break;
	case HL_ARG_SUMMARY_ONLY:
		/* Unset, not "false": a heapline that the program starts would inherit "false" as if its user
		 * had asked for it. */
		hl_setting_set(HL_OPT_STACK_ENABLED, NULL);
		request->summary_only = true;
		break;
	case HL_ARG_QUIET:
		hl_setting_set(HL_OPT_OUTPUT_VERBOSITY, "silent");
		break;
	case HL_ARG_STACK:
		hl_setting_set(HL_OPT_STACK_MODE, value);
		break;
	case HL_ARG_CONFIG:
		hl_config_load(value);
		break;
	case HL_ARG_PRINT_CONFIG:
		request->prints_config = true;
		break;
	case HL_ARG_OPTION:
		hl_settings_assign(value);
		break;
	case HL_ARG_HELP:
		hl_help_print(stdout);
		hl_exit_after_printing();
	case HL_ARG_HELP_SETTINGS:
		hl_help_print_settings(stdout);
		hl_exit_after_printing();
	case HL_ARG_VERSION:
		puts(PACKAGE_STRING);
		hl_exit_after_printing();
	case HL_ARG_COUNT:
		break;
	}
}

/* Applies either the files of -c or all other flags. Returns how many words are left for the command. */
static int read_flags(struct hl_request *request, poptContext context, bool takes_files)
{
	int result, left = 0;

	while ((result = poptGetNextOpt(context)) > 0) {
		char *value = poptGetOptArg(context);

		if ((result - 1 == HL_ARG_CONFIG) == takes_files)
			apply(request, result - 1, value ? unmask(value) : "");
		free(value);
	}
	if (result != -1)
		hl_die(HL_EXIT_FAILED, "%s: %s; see heapline --help",
		       unmask(hl_format("%s", poptBadOption(context, 0))), poptStrerror(result));
	while (poptGetArg(context))
		left++;
	return left;
}

struct hl_request hl_arguments_read(int argc, char **argv)
{
	struct poptOption table[HL_ARG_COUNT + 1] = { 0 };
	struct hl_request request = { 0 };
	char **masked = hl_allocated(calloc((size_t)argc + 1, sizeof *masked));

	for (int id = 0; id < HL_ARG_COUNT; id++)
		table[id] =
			(struct poptOption){ .longName = hl_flags[id].name,
			                     .shortName = hl_flags[id].letter,
			                     .argInfo = hl_flags[id].value ? POPT_ARG_STRING : POPT_ARG_NONE,
			                     .val = id + 1 };
	for (int i = 0; i < argc; i++)
		masked[i] = mask(argv[i]);
	poptContext context = hl_allocated(poptGetContext("heapline", argc, (const char **)masked, table,
	                                                  POPT_CONTEXT_POSIXMEHARDER | POPT_CONTEXT_NO_EXEC));
	read_flags(&request, context, true);
	poptResetContext(context);
	int left = read_flags(&request, context, false);
	poptFreeContext(context);
	for (int i = 0; i < argc; i++)
		free(masked[i]);
	free(masked);

	if (left == 0 && !request.prints_config)
		hl_die(HL_EXIT_FAILED,
		       "no program to run; usage: heapline [OPTION...] [--] PROGRAM [ARG...]");
	request.command = argv + argc - left;
	return request;
}
