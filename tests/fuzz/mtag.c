#include "report/analyse/view/open.h"
#include "report/options.h"
#include "report/write/exporters.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

/* NULL if the file is refused, or is of another format. To be freed. */
static char *rewrite(const char *path)
{
	char *argv[] = { "heapline-report", "--mtag=-", (char *)path, NULL }, *output = NULL;
	struct hl_command command;
	struct hl_report report;
	struct hl_error error;
	size_t size;

	optind = 0;
	if (hl_command_parse(&command, HL_COUNT_OF(argv) - 1, argv, &error) < 0)
		abort();
	if (hl_report_open(&report, &command.inputs, &command.options) == 0 &&
	    hl_export_check(&hl_mtag_exporter, &report, "-", &error) == 0 &&
	    hl_threading_counts_frees(hl_view_open_main(&report)->data->threading)) {
		FILE *out = open_memstream(&output, &size);
		hl_export_write(&hl_mtag_exporter, &report, "-", out, &error);
		fclose(out);
	}
	hl_report_close(&report);
	hl_command_free(&command);
	return output;
}

/* What --mtag makes of a snapshot must be read again, to the same text. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *first = rewrite(fuzz_save(data, size));

	if (!first)
		return 0;
	char *second = rewrite(fuzz_save((const uint8_t *)first, strlen(first)));
	if (!second || strcmp(first, second) != 0)
		abort();
	free(second);
	free(first);
	fuzz_report(data, size);
	return 0;
}
