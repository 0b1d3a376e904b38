report_libreport_la_SOURCES += \
	%D%/costs.c %D%/costs.h \
	%D%/diagnostics.c %D%/diagnostics.h \
	%D%/ending.c %D%/ending.h \
	%D%/footprint.c %D%/footprint.h \
	%D%/globals.h \
	%D%/groups.h \
	%D%/growth.c %D%/growth.h \
	%D%/hidden.c %D%/hidden.h \
	%D%/importer.h \
	%D%/moment_spec.c %D%/moment_spec.h \
	%D%/names.c %D%/names.h \
	%D%/pack.h \
	%D%/process.c %D%/process.h \
	%D%/run.c %D%/run.h \
	%D%/site_table.c %D%/site_table.h \
	%D%/spaces.h \
	%D%/stack_memo.c %D%/stack_memo.h \
	%D%/stacks.c %D%/stacks.h \
	%D%/totals.c %D%/totals.h \
	%D%/unseen.c %D%/unseen.h \
	%D%/view.c %D%/view.h \
	%D%/profile/data.c %D%/profile/data.h \
	%D%/profile/histograms.c %D%/profile/histograms.h \
	%D%/profile/history.h \
	%D%/profile/mtag.h \
	%D%/profile/recorded.c %D%/profile/recorded.h \
	%D%/profile/recording.c %D%/profile/recording.h \
	%D%/profile/threading.c %D%/profile/threading.h
