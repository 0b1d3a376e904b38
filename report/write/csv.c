#include "report/write/exporters.h"

#include "report/util/escape.h"
#include "report/util/figures.h"

#include <inttypes.h>
#include <string.h>

static void write_field(FILE *out, const char *value, const char *after)
{
	char *text = hl_escape_unprintable(value ? value : "", SIZE_MAX);
	bool quoted = strpbrk(text, ",\";");

	if (quoted)
		fputc('"', out);
	if (*text && strchr("=+-@", *text)) /* a spreadsheet would run it as a formula */
		fputc('\'', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fprintf(out, "%s%s", quoted ? "\"" : "", after);
	free(text);
}

static void write_row(FILE *out, const struct hl_process *process)
{
	const struct hl_record *record = &process->record;

	fprintf(out, "%d,", record->rank);
	write_field(out, record->host, ",");
	fprintf(out, "%d,", record->pid);
	write_field(out, record->job, ",");
	fprintf(out, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s,%" PRIu64 ",%" PRId64 ",%" PRId64 ",%d,%s,",
	        hl_seconds(record->elapsed_ns).text, record->allocs, record->frees, record->peak_bytes,
	        hl_seconds(record->peak_time_ns).text, record->live_bytes, record->vmhwm_bytes,
	        record->vmrss_bytes, record->complete, hl_fate_name(process->fate));
	write_field(out, process->profile.command ? process->profile.command : process->program, ",");
	write_field(out, process->record_path, "\n");
}

static int by_rank(const void *left, const void *right)
{
	const struct hl_process *a = *(struct hl_process *const *)left,
				*b = *(struct hl_process *const *)right;

	return a->record.rank != b->record.rank ? HL_COMPARE(a->record.rank, b->record.rank)
	                                        : HL_COMPARE(a, b);
}

void hl_write_csv(struct hl_report *report, FILE *out)
{
	struct hl_process_list sorted = { 0 };

	for (size_t i = 0; i < report->run.processes.count; i++)
		HL_PUSH(sorted, &report->run.processes.items[i]);
	HL_SORT(sorted, by_rank);
	fputs(HL_RECORD_COLUMNS ",state,command,record\n", out);
	for (size_t i = 0; i < sorted.count; i++)
		write_row(out, sorted.items[i]);
	free(sorted.items);
}
