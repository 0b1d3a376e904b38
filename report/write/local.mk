report_libreport_la_SOURCES += \
	%D%/call_graph.c %D%/call_graph.h \
	%D%/call_tree.c %D%/call_tree.h \
	%D%/callers.c %D%/callers.h \
	%D%/callgrind.c \
	%D%/csv.c \
	%D%/csv_field.c %D%/csv_field.h \
	%D%/dot.c %D%/dot.h \
	%D%/exporters.h \
	%D%/flamegraph.c \
	%D%/graph.c \
	%D%/graphviz.c %D%/graphviz.h \
	%D%/gzip.c %D%/gzip.h \
	%D%/histogram.c \
	%D%/html.c \
	%D%/html_block.c %D%/html_block.h \
	%D%/html_job.c %D%/html_job.h \
	%D%/html_ledger.c %D%/html_ledger.h \
	%D%/html_names.c %D%/html_names.h \
	%D%/html_process.c %D%/html_process.h \
	%D%/html_sources.c %D%/html_sources.h \
	%D%/html_stacks.c %D%/html_stacks.h \
	%D%/json.c \
	%D%/json_indent.c %D%/json_indent.h \
	%D%/json_lists.c \
	%D%/json_objects.c %D%/json_objects.h \
	%D%/json_threads.c \
	%D%/json_values.c %D%/json_values.h \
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
	%D%/residency_rows.c %D%/residency_rows.h \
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
	%D%/text_runs.c \
	%D%/text_sections.c \
	%D%/text_sizes.c \
	%D%/text_threads.c \
	%D%/text_timeline.c \
	%D%/text_top.c %D%/text_top.h \
	%D%/text_totals.c \
	%D%/trace.c \
	%D%/words.c %D%/words.h

# The page's sources are joined in this order. Each uses only those before it.
PAGE_CSS = %D%/html/theme.css %D%/html/layout.css %D%/html/tables.css %D%/html/charts.css
PAGE_JS = \
	%D%/html/format.js \
	%D%/html/dom.js \
	%D%/html/viewport.js \
	%D%/html/state.js \
	%D%/html/search.js \
	%D%/html/blocks.js \
	%D%/html/names.js \
	%D%/html/ledger.js \
	%D%/html/tree.js \
	%D%/html/branches.js \
	%D%/html/layer.js \
	%D%/html/stops.js \
	%D%/html/profile.js \
	%D%/html/tooltip.js \
	%D%/html/table.js \
	%D%/html/controls.js \
	%D%/html/places.js \
	%D%/html/axes.js \
	%D%/html/timeline.js \
	%D%/html/modules.js \
	%D%/html/flame.js \
	%D%/html/margins.js \
	%D%/html/budgets.js \
	%D%/html/job_tables.js \
	%D%/html/view_job.js \
	%D%/html/view_overview.js \
	%D%/html/view_timeline.js \
	%D%/html/view_flame.js \
	%D%/html/view_calls.js \
	%D%/html/view_source.js \
	%D%/html/view_leaks.js \
	%D%/html/view_growth.js \
	%D%/html/view_sizes.js \
	%D%/html/view_mappings.js \
	%D%/html/view_threads.js \
	%D%/html/view_stack_use.js \
	%D%/html/view_globals.js \
	%D%/html/frame.js \
	%D%/html/app.js
EXTRA_DIST += %D%/svg.js $(PAGE_CSS) $(PAGE_JS) %D%/html/types.js

# What is built in becomes a list of its bytes.
BUILT_IN = %D%/svg.js.inc %D%/html/page.css.inc %D%/html/page.js.inc
if BUILD_REPORT
BUILT_SOURCES += $(BUILT_IN)
endif
CLEANFILES += $(BUILT_IN)
$(report_libreport_la_OBJECTS): | $(BUILT_IN)
%D%/svg.js.inc: %D%/svg.js
%D%/html/page.css.inc: $(PAGE_CSS)
%D%/html/page.js.inc: $(PAGE_JS)
$(BUILT_IN):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@.new && mv $@.new $@
