report_libreport_la_SOURCES += \
	%D%/call_graph.c %D%/call_graph.h \
	%D%/call_tree.c %D%/call_tree.h \
	%D%/callers.c %D%/callers.h \
	%D%/exporters.c %D%/exporters.h \
	%D%/labels.c %D%/labels.h \
	%D%/residency_rows.c %D%/residency_rows.h \
	%D%/words.c %D%/words.h \
	%D%/export/callgrind.c \
	%D%/export/csv.c \
	%D%/export/flamegraph.c \
	%D%/export/histogram.c \
	%D%/export/massif.c \
	%D%/export/pack.c \
	%D%/export/pprof.c \
	%D%/export/trace.c \
	%D%/graph/dot.c \
	%D%/graph/graph.c \
	%D%/graph/graphviz.c %D%/graph/graphviz.h \
	%D%/graph/svg.c \
	%D%/graph/tag_graph.c \
	%D%/html/cost_columns.c %D%/html/cost_columns.h \
	%D%/html/html.c \
	%D%/html/job.c %D%/html/job.h \
	%D%/html/names.c %D%/html/names.h \
	%D%/html/process.c %D%/html/process.h \
	%D%/html/sources.c %D%/html/sources.h \
	%D%/html/stacks.c %D%/html/stacks.h \
	%D%/json/json.c \
	%D%/json/objects.c %D%/json/objects.h \
	%D%/json/threads.c \
	%D%/text/budgets.c \
	%D%/text/dumps.c \
	%D%/text/footprint.c \
	%D%/text/globals.c \
	%D%/text/growth.c \
	%D%/text/job.c \
	%D%/text/pairs.c \
	%D%/text/pools.c \
	%D%/text/printer.c %D%/text/printer.h \
	%D%/text/process.c \
	%D%/text/residency.c \
	%D%/text/rows.c \
	%D%/text/run.h \
	%D%/text/runs.c \
	%D%/text/sections.c \
	%D%/text/sizes.c \
	%D%/text/stack_usage.c \
	%D%/text/text.c %D%/text/text.h \
	%D%/text/threads.c \
	%D%/text/timeline.c \
	%D%/text/top.c \
	%D%/text/totals.c

# The page's sources are joined in this order. Each uses only those before it.
PAGE_CSS = %D%/html/page/theme.css %D%/html/page/layout.css %D%/html/page/tables.css %D%/html/page/charts.css
PAGE_JS = \
	%D%/html/page/format.js \
	%D%/html/page/costs.js \
	%D%/html/page/dom.js \
	%D%/html/page/viewport.js \
	%D%/html/page/state.js \
	%D%/html/page/search.js \
	%D%/html/page/blocks.js \
	%D%/html/page/names.js \
	%D%/html/page/cost_columns.js \
	%D%/html/page/tree.js \
	%D%/html/page/branches.js \
	%D%/html/page/sites.js \
	%D%/html/page/moments.js \
	%D%/html/page/profile.js \
	%D%/html/page/tooltip.js \
	%D%/html/page/table.js \
	%D%/html/page/controls.js \
	%D%/html/page/blamed_lines.js \
	%D%/html/page/axes.js \
	%D%/html/page/timeline.js \
	%D%/html/page/modules.js \
	%D%/html/page/flame.js \
	%D%/html/page/margins.js \
	%D%/html/page/budgets.js \
	%D%/html/page/job_tables.js \
	%D%/html/page/tabs/job.js \
	%D%/html/page/tabs/overview.js \
	%D%/html/page/tabs/timeline.js \
	%D%/html/page/tabs/flame.js \
	%D%/html/page/tabs/calls.js \
	%D%/html/page/tabs/source.js \
	%D%/html/page/tabs/leaks.js \
	%D%/html/page/tabs/growth.js \
	%D%/html/page/tabs/sizes.js \
	%D%/html/page/tabs/space.js \
	%D%/html/page/tabs/threads.js \
	%D%/html/page/tabs/stack_usage.js \
	%D%/html/page/tabs/globals.js \
	%D%/html/page/header.js \
	%D%/html/page/app.js
EXTRA_DIST += %D%/graph/svg.js $(PAGE_CSS) $(PAGE_JS) %D%/html/page/types.js

# What is built in becomes a list of its bytes.
BUILT_IN = %D%/graph/svg.js.inc %D%/html/page.css.inc %D%/html/page.js.inc
if BUILD_REPORT
BUILT_SOURCES += $(BUILT_IN)
endif
CLEANFILES += $(BUILT_IN)
$(report_libreport_la_OBJECTS): | $(BUILT_IN)
%D%/graph/svg.js.inc: %D%/graph/svg.js
%D%/html/page.css.inc: $(PAGE_CSS)
%D%/html/page.js.inc: $(PAGE_JS)
$(BUILT_IN):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@.new && mv $@.new $@
