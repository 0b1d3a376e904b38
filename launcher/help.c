#include "launcher/help.h"

#include "common/options/lists.h"
#include "launcher/flags.h"

#include <signal.h>
#include <string.h>

enum { WIDTH = 79, INDENT = 8 };

const char *const hl_help_topics[HL_OPTION_COUNT] = {
	[HL_OPT_OUTPUT_NAME] = "Files and messages",
	[HL_OPT_OUTPUT_JSON] = "Reports that are written at exit",
	[HL_OPT_STACK_ENABLED] = "Call stacks",
	[HL_OPT_STACK_SAMPLING] = "Sampling, for less overhead",
	[HL_OPT_MAX_STACK_ENABLED] = "Stack usage, timeline, histograms and trace",
	[HL_OPT_INFO_HIDDEN] = "Privacy",
	[HL_OPT_FILTER_EXE] = "Which processes and threads are recorded",
	[HL_OPT_DUMP_ON_SIGNAL] = "Dumps, which save what the heap holds during the run",
	[HL_OPT_PYTHON_INSTRU] = "Python",
	[HL_OPT_NAMES_KEEP] = "Symbols and global variables",
	[HL_OPT_C_MALLOC] = "Which calls are recorded",
};

static void print_wrapped(FILE *out, const char *words)
{
	int column = 0;

	while (*words) {
		int length = (int)strcspn(words, " ");

		if (column && column + 1 + length > WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", column ? 1 : INDENT, "", length, words);
		words += length + (words[length] == ' ');
	}
	fputc('\n', out);
}

void hl_help_add_facts(struct hl_strbuf *text, const struct hl_option *option)
{
	hl_option_describe_values(text, option);
	if (*option->fallback)
		hl_strbuf_format(text, "; default %s", option->fallback);
	hl_strbuf_format(text, "; variable %s",
	                 option->short_variable ? option->short_variable : option->variable);
}

static void print_flag(FILE *out, const struct hl_launcher_flag *flag)
{
	fputs("  ", out);
	if (flag->letter)
		fprintf(out, "-%c, ", flag->letter);
	fprintf(out, "--%s%s%s\n", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
	print_wrapped(out, flag->help);
}

static void print_option(FILE *out, const struct hl_option *option)
{
	char help[512], facts[256];
	struct hl_strbuf help_text = HL_TEXT(help), text = HL_TEXT(facts);

	hl_option_describe(&help_text, option);
	hl_strbuf_add(&text, "(");
	hl_help_add_facts(&text, option);
	hl_strbuf_add(&text, ")");
	fprintf(out, "  %s\n", option->key);
	print_wrapped(out, help);
	print_wrapped(out, facts);
}

void hl_help_print_signals(FILE *out)
{
	fputs("dump:on-signal takes these signals, by name or number:\n", out);
	for (int number = 1; number < SIGRTMIN; number++)
		if (hl_signal_name(number))
			fprintf(out, "%4d SIG%s\n", number, hl_signal_name(number));
	fprintf(out, "%4d SIGRTMIN, then SIGRTMIN+1 and so on, up to\n%4d SIGRTMAX\n", SIGRTMIN, SIGRTMAX);
}

void hl_help_print(FILE *out)
{
	fputs("Usage: heapline [OPTION...] [--] PROGRAM [ARG...]\n"
	      "Runs PROGRAM and profiles its heap. heapline-report shows the result.\n"
	      "\nExamples:\n"
	      "  heapline -o run.csv ./prog              Profile a program, and then see\n"
	      "  heapline-report run.csv                   its peak, leaks and allocations\n"
	      "  heapline-report --growth run.csv          what keeps growing, even as it runs\n"
	      "  heapline-report --max-peak 1G run.csv     whether it kept to a limit, for CI\n"
	      "  heapline -o run.csv python3 script.py   Profile Python, line by line\n"
	      "  mpirun -n 4 heapline -o run.csv ./prog  Profile each rank of a job\n"
	      "  heapline --summary-only ./prog          Print the totals, and write no file\n"
	      "  heapline -O stack:sampling=true ./prog  Sample stacks, for less overhead\n"
	      "\nOptions:\n",
	      out);
	for (int id = 0; id < HL_ARG_COUNT; id++)
		print_flag(out, &hl_flags[id]);
	fputs("\nThe exit status is the program's; or 125 if heapline itself failed, 126 if the\n"
	      "program cannot be run, and 127 if it was not found. See also man heapline.\n",
	      out);
}

void hl_help_print_settings(FILE *out)
{
	fputs("A setting can be given in three ways. Each overrides the one before:\n"
	      "  HEAPLINE_STACK_DEPTH=32 heapline ./prog\n"
	      "  heapline -c my.ini ./prog               with depth = 32 below [stack]\n"
	      "  heapline -O stack:depth=32 ./prog\n",
	      out);
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		if (hl_help_topics[id])
			fprintf(out, "\n%s:\n", hl_help_topics[id]);
		print_option(out, &hl_options[id]);
	}
}
