report_libreport_la_SOURCES += \
	%D%/csv.c \
	%D%/csv_field.c %D%/csv_field.h \
	%D%/exporters.h \
	%D%/flamegraph.c \
	%D%/graphviz.c %D%/graphviz.h \
	%D%/histogram.c \
	%D%/json.c \
	%D%/json_indent.c %D%/json_indent.h \
	%D%/json_lists.c \
	%D%/json_objects.c %D%/json_objects.h \
	%D%/json_threads.c \
	%D%/labels.c %D%/labels.h \
	%D%/pack.c \
	%D%/page.c %D%/page.h \
	%D%/text.c %D%/text.h \
	%D%/text_budgets.c \
	%D%/text_depths.c \
	%D%/text_dumps.c \
	%D%/text_globals.c \
	%D%/text_growth.c \
	%D%/text_job.c \
	%D%/text_moment.c \
	%D%/text_pairs.c \
	%D%/text_process.c \
	%D%/text_python.c \
	%D%/text_residency.c \
	%D%/text_rows.c \
	%D%/text_sections.c \
	%D%/text_sizes.c \
	%D%/text_threads.c \
	%D%/text_timeline.c \
	%D%/text_top.c %D%/text_top.h \
	%D%/text_totals.c \
	%D%/trace.c
