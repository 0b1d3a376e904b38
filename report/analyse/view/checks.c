#include "report/analyse/view/checks.h"

#include "report/analyse/view/moment.h"

static bool names_a_dump(const struct hl_moment_spec between[2])
{
	return between[0].kind == HL_AT_DUMP || between[1].kind == HL_AT_DUMP;
}

/* Only a dump needs the profile to tell the order. One that the process lacks is not compared. */
static int check_order(const struct hl_profile_data *data, const struct hl_process *process,
                       const struct hl_moment_spec between[2], struct hl_error *error)
{
	struct hl_found_moment first = hl_moment_find(data, process, between[0]),
			       second = hl_moment_find(data, process, between[1]);

	if (names_a_dump(between) && first.time_ns > second.time_ns &&
	    (between[0].kind != HL_AT_DUMP || first.dump))
		return HL_FAIL(error, -EINVAL,
		               "--between takes the earlier moment first, and in %s that is the second one",
		               hl_process_path(process));
	return 0;
}

static int check_moments(struct hl_report *report, struct hl_process *process, struct hl_error *error)
{
	const struct hl_report_options *options = &report->options;
	const struct hl_moment_spec asked[] = { options->at, options->between[0], options->between[1] };
	const char *path = hl_process_path(process);

	if (!hl_process_has(process, HL_HAS_CLOCK))
		return HL_FAIL(error, -ENODATA, "%s is one snapshot, and has no peak and no other moments",
		               path);
	const struct hl_profile_data *data = hl_report_peek_at_profile(report, process);
	if (!data)
		return HL_FAIL(error, -ENODATA, "%s has no profile that can be read, and so no moments",
		               path);
	for (size_t i = 0; i < HL_COUNT_OF(asked); i++)
		if (asked[i].kind == HL_AT_DUMP && !hl_moment_find(data, process, asked[i]).dump)
			return HL_FAIL(error, -ENOENT,
			               "%s has no dump \"%.*s\" that can be read: %sgive peak, end, or a "
			               "time with its unit",
			               path, asked[i].length, asked[i].dump,
			               process->importer ? "" : "see --list-dumps, or ");
	if (hl_options_want_history(options) && !hl_moments_were_kept(data, process))
		return HL_FAIL(error, -ENODATA, "%s has no moments: it was recorded with time:enabled=false",
		               path);
	return check_order(data, process, options->between, error);
}

/* Each process of a sum has its own dumps. */
static int check_order_in_sum(struct hl_report *report, struct hl_error *error)
{
	const struct hl_moment_spec *between = report->options.between;
	int result = 0;

	for (size_t i = 0; names_a_dump(between) && result == 0 && i < report->run.processes.count; i++) {
		struct hl_process *process = &report->run.processes.items[i];
		struct hl_profile_data *data = hl_report_take_profile(report, process);
		if (data)
			result = check_order(data, process, between, error);
		hl_profile_data_free(data);
	}
	return result;
}

int hl_view_check_time(struct hl_report *report, struct hl_error *error)
{
	struct hl_subject *subject = hl_view_main_subject(report);

	if (!report->options.growth && !hl_options_want_moments(&report->options))
		return 0;
	if (report->options.merge)
		return check_order_in_sum(report, error);
	int result = subject->new ? check_moments(report, subject->new, error) : 0;
	return result == 0 && subject->old ? check_moments(report, subject->old, error) : result;
}

int hl_view_check_filter(struct hl_report *report, struct hl_error *error)
{
	const struct hl_process *stackless = hl_run_find(&report->run, hl_process_lacks_stacks);

	if (!stackless)
		stackless = hl_run_find(&report->baseline, hl_process_lacks_stacks);
	if (stackless && hl_filter_is_set(&report->options.filter))
		return HL_FAIL(error, -ENODATA, "a filter needs call stacks, and %s has none",
		               hl_process_path(stackless));
	return 0;
}

int hl_view_check_data(struct hl_report *report, const char *kind, struct hl_error *error)
{
	const struct hl_view *view = hl_view_open_main(report);

	if (view->data)
		return 0;
	const struct hl_view *lacking = view->old && hl_process_has_profile(view->process) ? view->old : view;
	return HL_FAIL(error, -ENODATA, "%s needs a profile, and %s has none that can be read", kind,
	               hl_process_path(lacking->process));
}
