#include "tests/fuzz/fuzz.h"

#include "report/analyse/budget/evaluate.h"
#include "report/analyse/view/report.h"
#include "report/input/find.h"
#include "report/options.h"
#include "report/symbols/elf/binary.h"

#include <getopt.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

/* The linker puts it in the place of hl_binary_open. */
__typeof__(hl_binary_open) __wrap_hl_binary_open;

struct hl_binary *__wrap_hl_binary_open(const struct hl_module *module, const struct hl_search *search,
                                        struct hl_strings *strings, struct hl_error *error)
{
	(void)search;
	(void)strings;
	hl_error_set(error, "No names from %s: it is not opened.", module->path);
	return NULL;
}

static void require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "failed: %s\n", what);
		abort();
	}
}

char *fuzz_text(const uint8_t *data, size_t size)
{
	return memcpy(hl_alloc(size + 1, 1), data, size);
}

static const char *save_as(const char *name, const void *data, size_t size)
{
	unlink(name); /* some file systems flush a file that is truncated */
	FILE *file = fopen(name, "wxe");
	require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "writing a file");
	return name;
}

const char *fuzz_save(const uint8_t *data, size_t size)
{
	return save_as("fuzz-input", data, size);
}

static void check_output(const struct hl_exporter *exporter, const char *output, size_t size)
{
	if (exporter == &hl_json_exporter) {
		json_t *parsed = json_loadb(output, size, 0, NULL);
		require(parsed, "the JSON is valid");
		json_decref(parsed);
	} else if (exporter == &hl_pack_exporter) {
		struct hl_run run = { 0 };
		hl_find_processes(&run, save_as("fuzz-pack", output, size));
		require(run.processes.count, "a pack that was written opens");
		hl_run_free(&run);
	}
}

static void write_with(struct hl_report *report, const struct hl_exporter *exporter)
{
	struct hl_error error;
	char *output;
	size_t size;

	if (hl_export_check(exporter, report, "-", &error) < 0)
		return;
	FILE *out = open_memstream(&output, &size);
	int result = hl_export_write(exporter, report, "-", out, &error);
	fclose(out);
	if (result == 0)
		check_output(exporter, output, size);
	free(output);
}

static void write_all(struct hl_report *report, bool with_exports)
{
	hl_budgets_evaluate(report);
	write_with(report, &hl_text_exporter);
	if (!with_exports)
		write_with(report, &hl_json_exporter);
#define WRITE(name, ...) \
	if (with_exports) \
		write_with(report, &hl_##name##_exporter);
	HL_EXPORTERS(WRITE)
#undef WRITE
}

static void show_view(const char *const *words, bool with_exports)
{
	char *argv[16] = { "heapline-report" };
	struct hl_command command;
	struct hl_report report;
	struct hl_error error;
	int argc = 1;

	while (*words)
		argv[argc++] = (char *)*words++;
	optind = 0;
	require(hl_command_parse(&command, argc, argv, &error) == 0, error.message);
	command.options.wants_threads |= with_exports; /* as the options of some exports do */
	if (hl_report_open(&report, &command.inputs, &command.options) == 0)
		write_all(&report, with_exports);
	hl_report_close(&report);
	hl_command_free(&command);
}

void fuzz_report(const uint8_t *data, size_t size)
{
	const char *path = fuzz_save(data, size);
	const char *const views[][8] = {
		{ path },
		{ path, "--merge", "-s2", "--filter-module=app", "--max-leaked=1" },
		{ path, "-d", path, "-m0", "--max-peak=+1%" },
		{ path, "--growth" },
		{ path, "--list-dumps", "--between=1,end" },
		{ path, "--growth", "-m0", "--between=1ms,peak" },
		{ path, "--at=5ms", "-d", path },
		{ path, "--between=3ms,10ms", "--merge" },
		{ path, "--threads", "--tags", "--sizes", "--aggregate-threads=t" },
		{ path, "--threads", "--tags", "--sizes", "-d", path, "--merge" },
		{ path, "--tags", "--between=1ms,end", "--json=-", "--indent", "--stack-tree" },
	};
	size_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += data[i];
	show_view(views[sum % HL_COUNT_OF(views)], sum % HL_COUNT_OF(views) == 0);
}
