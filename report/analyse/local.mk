report_libreport_la_SOURCES += \
	%D%/blame.c %D%/blame.h \
	%D%/budget.c %D%/budget.h \
	%D%/caveats.c %D%/caveats.h \
	%D%/diff.c %D%/diff.h \
	%D%/doubts.c %D%/doubts.h \
	%D%/excess.c %D%/excess.h \
	%D%/filter.c %D%/filter.h \
	%D%/growth.c %D%/growth.h \
	%D%/identity.c %D%/identity.h \
	%D%/job.c %D%/job.h \
	%D%/leftovers.c %D%/leftovers.h \
	%D%/merge.c %D%/merge.h \
	%D%/moment.c %D%/moment.h \
	%D%/pairs.c %D%/pairs.h \
	%D%/ranks.c %D%/ranks.h \
	%D%/relocate.c %D%/relocate.h \
	%D%/report.c %D%/report.h \
	%D%/routes.c %D%/routes.h \
	%D%/rules.c %D%/rules.h \
	%D%/runtime.c %D%/runtime.h \
	%D%/settings.h \
	%D%/startup.c %D%/startup.h \
	%D%/suppress.c %D%/suppress.h \
	%D%/trend.c %D%/trend.h \
	%D%/verdict.c %D%/verdict.h \
	%D%/view.c %D%/view.h
