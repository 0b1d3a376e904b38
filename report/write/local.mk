report_libreport_la_SOURCES += \
	%D%/call_graph.c %D%/call_graph.h \
	%D%/call_tree.c %D%/call_tree.h \
	%D%/callgrind.c \
	%D%/csv.c \
	%D%/csv_field.c %D%/csv_field.h \
	%D%/exporters.h \
	%D%/flamegraph.c \
	%D%/graph.c \
	%D%/graphviz.c %D%/graphviz.h \
	%D%/histogram.c \
	%D%/json.c \
	%D%/json_indent.c %D%/json_indent.h \
	%D%/json_lists.c \
	%D%/json_objects.c %D%/json_objects.h \
	%D%/json_threads.c \
	%D%/labels.c %D%/labels.h \
	%D%/lua.c \
	%D%/massif.c \
	%D%/massif_tree.c %D%/massif_tree.h \
	%D%/mtag.c \
	%D%/mtag_numbers.c %D%/mtag_numbers.h \
	%D%/pack.c \
	%D%/page.c %D%/page.h \
	%D%/pprof.c \
	%D%/protobuf.c %D%/protobuf.h \
	%D%/single.c %D%/single.h \
	%D%/svg.c \
	%D%/tag_graph.c \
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

# A file that is built in becomes a list of its bytes.
BUILT_SOURCES += %D%/svg.js.inc
CLEANFILES += %D%/svg.js.inc
EXTRA_DIST += %D%/svg.js
$(report_libreport_la_OBJECTS): | %D%/svg.js.inc
%D%/svg.js.inc: %D%/svg.js
	$(AM_V_GEN)$(MKDIR_P) %D% && od -An -v -tu1 $(srcdir)/%D%/svg.js | sed 's/[0-9][0-9]*/&,/g' >$@.new && mv $@.new $@
