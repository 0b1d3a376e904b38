/* The table that tells several runs in one report apart, such as those in run.earlier. */
#include "report/write/text/run.h"

#include "common/sys/sys.h"

#include <sys/param.h>
#include <sys/stat.h>

struct run_row {
	const struct hl_process *first;
	uint64_t start_ns; /* Unix time; 0 if unknown */
};

/* A record has no start time. Its file's time, less the elapsed time, gives one. */
static uint64_t start_of(const struct hl_process *process)
{
	struct stat status;

	if (process->profile.path || process->pack || !process->record_path ||
	    stat(process->record_path, &status) != 0)
		return process->profile.start_unix_ns;
	return hl_nanoseconds(status.st_mtim) - process->record.elapsed_ns;
}

static int latest_first(const void *left, const void *right)
{
	const struct run_row *a = left, *b = right;

	return a->start_ns != b->start_ns ? HL_COMPARE(b->start_ns, a->start_ns)
	                                  : HL_COMPARE(b->first->record.pid, a->first->record.pid);
}

static void write_row(struct hl_printer *out, const struct run_row *row)
{
	struct hl_figure date = hl_date(row->start_ns, "%F %T");

	hl_print_wrap(out, HL_PLAIN, "  %-19s %7d  %-8s  %s", *date.text ? date.text : "?",
	              row->first->record.pid, hl_end_words[hl_end_of(row->first)].cell,
	              hl_process_path(row->first));
}

void hl_text_write_runs(struct hl_printer *out, const struct hl_run *run)
{
	HL_ARRAY(struct run_row) rows = { 0 };

	for (size_t i = 0; i < run->processes.count; i++) {
		const struct hl_process *process = &run->processes.items[i];
		if (process->first && process->record.rank <= 0 && !process->importer)
			HL_PUSH(rows, { process, start_of(process) });
	}
	if (rows.count > 1) {
		size_t shown = MIN((size_t)out->options->top, rows.count);
		HL_SORT(rows, latest_first);
		hl_print_heading(out, "These are %s runs, the latest first (to see one, name its file)",
		                 hl_count((int64_t)rows.count).text);
		hl_print_cut(out, HL_FAINT, "  %-19s %7s  %-8s  %s", "started", "pid", "state", "file");
		for (size_t i = 0; i < shown; i++)
			write_row(out, &rows.items[i]);
		hl_print_more(out, rows.count, shown, HL_SEE_TOP);
	}
	free(rows.items);
}
