#include "report/options.h"

#include "common/sys/sys.h"
#include "report/analyse/growth/growth.h"
#include "report/analyse/view/open.h"
#include "report/util/keyboard.h"
#include "report/util/progress.h"
#include "report/util/terminal.h"
#include "report/write/text/text.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum { LINES_IN_A_PIPE = 20, READ_ATTEMPTS = 3, RETRY_US = 100000, USUAL_INTERVAL_NS = 1000000000 };

struct watch {
	struct hl_report *report;
	struct hl_top top;
	struct hl_view *before,
		*view; /* owned; `before` is of the previous screen, so its process is freed */
	uint64_t shown_ns;
	size_t unfinished;
	bool has_keys;
};

static uint64_t now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return hl_nanoseconds(time);
}

static bool is_of(const struct hl_view *view, int pid, uint64_t start_unix_ns)
{
	return view && view->id.pid == pid && view->start_unix_ns == start_unix_ns;
}

/* Picks the running process with the most live bytes. Once all have ended, the one that was shown last. */
static struct hl_subject *choose(struct watch *watch)
{
	struct hl_report *report = watch->report;
	const struct hl_process *best = NULL, *shown = NULL;

	watch->unfinished = 0;
	for (size_t i = 0; i < report->run.processes.count; i++) {
		const struct hl_process *process = &report->run.processes.items[i];
		watch->unfinished += hl_process_may_run(process);
		if (hl_process_may_run(process) &&
		    (!best || process->record.live_bytes > best->record.live_bytes))
			best = process;
		if (is_of(watch->view, process->record.pid, process->profile.start_unix_ns))
			shown = process;
	}
	report->options.merges_running = watch->unfinished;
	if (report->options.merge || (!best && !shown))
		return hl_view_main_subject(report);
	return hl_view_subject_of(report, best ? best : shown);
}

static void take_view(struct watch *watch)
{
	struct hl_subject *subject = choose(watch);
	uint64_t time_ns = now_ns();

	hl_view_free(watch->before);
	watch->before = watch->view;
	hl_view_open(watch->report, subject);
	watch->view = subject->view;
	subject->view = NULL;
	if (watch->view->data && watch->view->scope == HL_OF_PROCESS)
		hl_growth_find(watch->view, watch->report->options.between, false, &watch->view->growth);
	watch->top.view = watch->view;
	watch->top.before = is_of(watch->before, watch->view->id.pid, watch->view->start_unix_ns) &&
	                                    watch->before->data && watch->view->data
	                            ? watch->before
	                            : NULL;
	watch->top.seconds = (double)MAX(time_ns - watch->shown_ns, 1U) / 1e9;
	watch->shown_ns = time_ns;
}

static void write_screen(struct watch *watch, struct hl_printer *out)
{
	size_t count = watch->report->run.processes.count;

	if (count > 1)
		hl_print_cut(out, HL_FAINT, "%zu of %zu processes running%s", watch->unfinished, count,
		             watch->report->options.merge ? "" : "; see --pid, --rank and --merge");
	if (watch->has_keys && watch->unfinished)
		hl_print_cut(out, HL_FAINT, "q quits; l, g and c sort by live bytes, change and calls");
	hl_text_write_top(out, &watch->top);
}

/* Each line is written over the last screen's, so nothing flickers. */
static void paint(const char *text, size_t lines)
{
	fputs("\033[H", stdout);
	for (size_t length; *text && lines--; text += length + 1) {
		length = strcspn(text, "\n");
		printf("\033[K%.*s\n", (int)length, text);
	}
	fputs("\033[J", stdout);
}

static bool show(struct watch *watch)
{
	struct hl_printer out = hl_printer_open(stdout, &watch->report->options, &watch->report->stacks);
	char *text = NULL;
	size_t size;

	out.stream = open_memstream(&text, &size);
	if (!out.stream)
		hl_out_of_memory();
	watch->top.lines = out.terminal.height ? out.terminal.height - 1 : LINES_IN_A_PIPE;
	write_screen(watch, &out);
	fclose(out.stream);
	hl_progress_disable();
	if (out.terminal.height)
		paint(text, watch->top.lines);
	else
		printf("%s%s", text, watch->unfinished ? "\n" : "");
	hl_printer_close(&out);
	free(text);
	return fflush(stdout) == 0;
}

/* False if the user quits. */
static bool wait_for_next(struct watch *watch, uint64_t interval_ns)
{
	static const char orders[] = { [HL_BY_LIVE] = 'l', [HL_BY_GROWTH] = 'g', [HL_BY_CALLS] = 'c' };
	uint64_t due_ns = now_ns() + interval_ns;

	for (uint64_t time_ns; (time_ns = now_ns()) < due_ns;) {
		int key = hl_keyboard_wait(due_ns - time_ns);
		const char *order = memchr(orders, key, sizeof orders);
		if (key == 'q')
			return false;
		if (order)
			watch->top.order = (enum hl_top_order)(order - orders);
		if (watch->has_keys && now_ns() < due_ns)
			show(watch);
	}
	return true;
}

/* The files are gone briefly when the program calls exec. */
static int read_anew(struct hl_report *report, const struct hl_string_list *inputs)
{
	int result = hl_report_reread(report, inputs);

	for (int attempt = 1; result < 0 && attempt < READ_ATTEMPTS; attempt++) {
		usleep(RETRY_US);
		result = hl_report_reread(report, inputs);
	}
	return result;
}

int hl_watch(const struct hl_command *command, struct hl_report *report)
{
	uint64_t interval_ns = command->interval_ns ? command->interval_ns : USUAL_INTERVAL_NS;
	struct watch watch = { report, .has_keys = hl_terminal_of(stdout).height && hl_keyboard_open() };
	const struct hl_process *import = hl_run_find(&report->run, hl_process_is_imported);
	int result = 0;

	if (import) {
		HL_DIAGNOSE(&report->run.diagnostics, HL_DIAG_WATCH_OF_IMPORT, hl_process_path(import),
		            import->importer->name);
		result = -ENOTSUP;
	}
	while (result == 0) {
		take_view(&watch);
		if (!show(&watch)) {
			HL_DIAGNOSE(&report->run.diagnostics, HL_DIAG_WATCH_OUTPUT, strerror(errno));
			result = -EIO;
		} else if (!watch.unfinished || !wait_for_next(&watch, interval_ns)) {
			break;
		} else {
			result = read_anew(report, &command->inputs);
		}
	}
	hl_keyboard_close();
	hl_view_free(watch.before);
	hl_view_free(watch.view);
	return result;
}
