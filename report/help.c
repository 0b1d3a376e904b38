#include "report/options.h"
#include "report/write/text/printer.h"

enum { HELP_COLUMN = 35, HELP_WIDTH = 80 };

static void print_option(struct hl_printer *out, const struct hl_flag *option)
{
	if (option->letter)
		hl_print_put(out, HL_PLAIN, "  -%c, --%s", option->letter, option->name);
	else
		hl_print_put(out, HL_PLAIN, "      --%s", option->name);
	if (option->placeholder)
		hl_print_put(out, HL_PLAIN, " %s", option->placeholder);
	if (out->column >= HELP_COLUMN)
		hl_print_end(out);
	hl_print_put(out, HL_PLAIN, "%*s", (int)(HELP_COLUMN - out->column), "");
	hl_print_wrap(out, HL_PLAIN, "%s", option->help);
}

void hl_print_report_help(FILE *stream)
{
	struct hl_printer out = hl_printer_open(stream, NULL, NULL);

	out.terminal.width = HELP_WIDTH;
	fputs("Usage: heapline-report [OPTION...] FILE_OR_DIR...\n"
	      "Shows where the memory went in a run that heapline recorded.\n\n",
	      stream);
	hl_print_wrap(&out, HL_STRONG, "Examples:");
	fputs("  heapline-report run.csv                  The peak, leaks and allocations\n"
	      "  heapline-report -s 3 run.csv             With three whole stacks for each row\n"
	      "  heapline-report --html run.html run.csv  Everything, as one web page\n"
	      "  heapline-report --growth run.csv         What keeps growing, even as it runs\n"
	      "  heapline-report -d old.csv new.csv       What changed between two runs\n"
	      "  heapline-report --max-peak 1G run.csv    Exit with status 2 above 1G, for CI\n",
	      stream);
	for (size_t i = 0; i < hl_report_option_count; i++) {
		const struct hl_flag *option = &hl_report_option_table[i];
		if (option->name) {
			print_option(&out, option);
		} else {
			hl_print_end(&out);
			hl_print_wrap(&out, HL_STRONG, "%s:", option->help);
		}
	}
	hl_printer_close(&out);
}
