report_libreport_la_SOURCES += \
	%D%/blame/blame.c %D%/blame/blame.h \
	%D%/blame/blamed_frame.c %D%/blame/blamed_frame.h \
	%D%/blame/excess.c %D%/blame/excess.h \
	%D%/blame/gaps.c %D%/blame/gaps.h \
	%D%/blame/group_sums.c %D%/blame/group_sums.h \
	%D%/blame/outline.c %D%/blame/outline.h \
	%D%/blame/owners.c %D%/blame/owners.h \
	%D%/blame/runtime.c %D%/blame/runtime.h \
	%D%/budget/blockers.c %D%/budget/blockers.h \
	%D%/budget/budget.c %D%/budget/budget.h \
	%D%/budget/evaluate.c %D%/budget/evaluate.h \
	%D%/budget/measure.c %D%/budget/measure.h \
	%D%/diff/diff.c %D%/diff/diff.h \
	%D%/diff/identity.c %D%/diff/identity.h \
	%D%/diff/keys.c %D%/diff/keys.h \
	%D%/diff/pairs.c %D%/diff/pairs.h \
	%D%/diff/python_lines.c %D%/diff/python_lines.h \
	%D%/diff/relocate.c %D%/diff/relocate.h \
	%D%/growth/growth.c %D%/growth/growth.h \
	%D%/growth/trend.c %D%/growth/trend.h \
	%D%/growth/window.c %D%/growth/window.h \
	%D%/job/job.c %D%/job/job.h \
	%D%/job/ranks.c %D%/job/ranks.h \
	%D%/leaks/built_in.c %D%/leaks/built_in.h \
	%D%/leaks/rules.c %D%/leaks/rules.h \
	%D%/leaks/suppress.c %D%/leaks/suppress.h \
	%D%/view/aggregate.c %D%/view/aggregate.h \
	%D%/view/aggregate_file.c \
	%D%/view/caveats.c %D%/view/caveats.h \
	%D%/view/checks.c %D%/view/checks.h \
	%D%/view/combined.c %D%/view/combined.h \
	%D%/view/filter.c %D%/view/filter.h \
	%D%/view/filter_peak.c \
	%D%/view/globals.c %D%/view/globals.h \
	%D%/view/merge.c %D%/view/merge.h \
	%D%/view/moment.c %D%/view/moment.h \
	%D%/view/open.c %D%/view/open.h \
	%D%/view/report.c %D%/view/report.h \
	%D%/view/settings.h \
	%D%/view/unseen_warning.c %D%/view/unseen_warning.h
