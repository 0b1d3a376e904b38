#include "report/write/text.h"

#include "report/util/escape.h"
#include "report/write/exporters.h"

static void write_details(struct hl_report *report, FILE *out)
{
	const struct hl_job_summary *job = &report->job;

	if (report->options.merge) {
		hl_text_write_process(report, hl_report_merged(report), false, out);
	} else if (job->program) {
		hl_print_line(out, "The highest peak is that of a %s. The heaviest %s, pid %d, follows it.",
		              job->by_rank ? "shell or launcher" : "shell",
		              job->by_rank ? "rank" : "other program", job->program->record.pid);
		fputc('\n', out);
		hl_text_write_process(report, job->highest, true, out);
		fputc('\n', out);
		hl_text_write_process(report, job->program, false, out);
	} else {
		hl_text_write_process(report, job->highest, false, out);
	}
}

void hl_write_text(struct hl_report *report, FILE *out)
{
	const struct hl_notes *warnings = &report->job.warnings;

	for (size_t i = 0; i < warnings->count; i++)
		hl_print_line(out, "Warning: %s", warnings->items[i]);
	if (warnings->count)
		fputc('\n', out);
	if (report->run.processes.count > 1)
		hl_text_write_job(report, out);
	write_details(report, out);
}
