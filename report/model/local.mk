report_libreport_la_SOURCES += \
	%D%/costs.c %D%/costs.h \
	%D%/details.c %D%/details.h \
	%D%/diagnostics.c %D%/diagnostics.h \
	%D%/dumps.h \
	%D%/ending.c %D%/ending.h \
	%D%/fold.c %D%/fold.h \
	%D%/globals.h \
	%D%/growth.h \
	%D%/hidden.c %D%/hidden.h \
	%D%/histograms.c %D%/histograms.h \
	%D%/history.h \
	%D%/importer.h \
	%D%/instant.c %D%/instant.h \
	%D%/loops.c %D%/loops.h \
	%D%/mtag.h \
	%D%/names.c %D%/names.h \
	%D%/pack.h \
	%D%/process.c %D%/process.h \
	%D%/python.h \
	%D%/recorded.c %D%/recorded.h \
	%D%/recording.c %D%/recording.h \
	%D%/run.c %D%/run.h \
	%D%/stack_usage.h \
	%D%/stacks.c %D%/stacks.h \
	%D%/threading.c %D%/threading.h \
	%D%/unseen.c %D%/unseen.h
