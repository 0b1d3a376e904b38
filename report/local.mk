# All but the command line, for the unit tests too.
noinst_LTLIBRARIES += %D%/libreport.la
report_libreport_la_SOURCES = \
	%D%/util/cursor.c %D%/util/cursor.h \
	%D%/util/error.c %D%/util/error.h \
	%D%/util/escape.c %D%/util/escape.h \
	%D%/util/figures.c %D%/util/figures.h \
	%D%/util/memory.c %D%/util/memory.h \
	%D%/util/output.c %D%/util/output.h \
	%D%/util/path.c %D%/util/path.h \
	%D%/util/set.c %D%/util/set.h \
	%D%/model/details.c %D%/model/details.h \
	%D%/model/process.c %D%/model/process.h \
	%D%/model/recording.c %D%/model/recording.h \
	%D%/model/run.c %D%/model/run.h \
	%D%/model/stacks.c %D%/model/stacks.h \
	%D%/read/cells.c %D%/read/cells.h \
	%D%/read/chunks.c %D%/read/chunks.h \
	%D%/read/fate.c %D%/read/fate.h \
	%D%/read/find.c %D%/read/find.h \
	%D%/read/input.c %D%/read/input.h \
	%D%/read/profile.c %D%/read/profile.h \
	%D%/read/record.c %D%/read/record.h \
	%D%/symbols/binary.c %D%/symbols/binary.h \
	%D%/symbols/demangle.c %D%/symbols/demangle.h \
	%D%/symbols/ranges.c %D%/symbols/ranges.h \
	%D%/symbols/signature.c %D%/symbols/signature.h \
	%D%/symbols/symbolizer.c %D%/symbols/symbolizer.h \
	%D%/symbols/units.c %D%/symbols/units.h \
	%D%/analyse/blame.c %D%/analyse/blame.h \
	%D%/analyse/caveats.c %D%/analyse/caveats.h \
	%D%/analyse/excess.c %D%/analyse/excess.h \
	%D%/analyse/job.c %D%/analyse/job.h \
	%D%/analyse/merge.c %D%/analyse/merge.h \
	%D%/analyse/ranks.c %D%/analyse/ranks.h \
	%D%/analyse/report.c %D%/analyse/report.h \
	%D%/analyse/runtime.c %D%/analyse/runtime.h \
	%D%/write/csv.c \
	%D%/write/exporters.h \
	%D%/write/json.c \
	%D%/write/text.c %D%/write/text.h \
	%D%/write/text_job.c \
	%D%/write/text_process.c \
	%D%/write/text_rows.c
report_libreport_la_CFLAGS = $(AM_CFLAGS) $(DW_CFLAGS) $(JANSSON_CFLAGS)
report_libreport_la_LIBADD = lib/libcommon.la $(DW_LIBS) $(JANSSON_LIBS) $(IBERTY_LIBS)

bin_PROGRAMS += %D%/heapline-report
report_heapline_report_SOURCES = %D%/main.c %D%/options.c %D%/options.h
report_heapline_report_CFLAGS = $(AM_CFLAGS) $(POPT_CFLAGS)
report_heapline_report_LDADD = %D%/libreport.la $(POPT_LIBS)

dist_man_MANS += man/heapline-report.1
