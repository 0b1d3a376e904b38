/* The text report: warnings, what concerns all processes, the main process, and the budgets. */
#include "report/write/text/run.h"

#include "report/write/exporters.h"

static void write_warning(struct hl_printer *out, enum hl_style style, const char *text)
{
	hl_print_put(out, style, "Warning: ");
	hl_print_wrap(out, style, "%s", text);
}

static void write_shell(struct hl_printer *out, struct hl_report *report)
{
	const struct hl_job_summary *job = &report->job;
	struct hl_subject *shell = hl_view_subject_of(report, job->highest);
	char *name = hl_text_name_process(job->program);

	hl_print_wrap(out, HL_PLAIN, "The highest peak is that of a %s. The heaviest %s, %s, follows it.",
	              job->by_rank ? "shell or launcher" : "shell", job->by_rank ? "rank" : "other program",
	              name);
	free(name);
	hl_print_end(out);
	hl_text_write_process(out, hl_view_open(report, shell), true);
	hl_view_close(report, shell);
	hl_print_end(out);
}

int hl_write_text(const struct hl_export *file)
{
	struct hl_report *report = file->report;
	struct hl_printer out = hl_printer_open(file->out, file->options, &report->stacks);
	const struct hl_view *view = hl_view_open_main(report);
	bool is_of_whole_run = !report->options.growth && !hl_options_want_tables(&report->options) &&
	                       !hl_options_want_moments(&report->options);

	for (size_t i = 0; i < report->job.warnings.count; i++)
		write_warning(&out, HL_WARNING, report->job.warnings.items[i].text);
	for (size_t i = 0; i < report->warnings.count; i++)
		write_warning(&out, HL_BAD, report->warnings.items[i]);
	if (out.lines)
		hl_print_end(&out);
	if (hl_report_compares(report) && report->subjects.count > 1)
		hl_text_write_pairs(&out, report);
	else if (report->run.processes.count > 1 && is_of_whole_run &&
	         !hl_run_find(&report->run, hl_process_lacks_stacks))
		hl_text_write_job(&out, report);
	else if (report->run.processes.count > 1 && report->options.growth)
		view = hl_view_open(report, hl_text_write_growers(&out, report));
	else if (report->run.processes.count > 1 && !report->options.merge)
		hl_print_wrap(&out, HL_FAINT, "This is the heaviest of %s processes: %s --merge.",
		              hl_count((int64_t)report->run.processes.count).text,
		              hl_run_find(&report->run, hl_process_is_imported) ? "name one file, or see"
		                                                                : "see --pid, --rank and");
	if (is_of_whole_run && report->job.program && !report->options.merge && !hl_report_compares(report))
		write_shell(&out, report);
	hl_text_write_process(&out, view, false);
	if (report->budget_results.count)
		hl_print_end(&out);
	hl_text_write_budgets(&out, report);
	hl_printer_close(&out);
	return 0;
}
