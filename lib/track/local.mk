lib_libcore_la_SOURCES += \
	%D%/blocks.c %D%/blocks.h \
	%D%/cells.c %D%/cells.h \
	%D%/count.h \
	%D%/histograms.c %D%/histograms.h \
	%D%/leaves.c %D%/leaves.h \
	%D%/mappings.c %D%/mappings.h \
	%D%/name_pattern.c %D%/name_pattern.h \
	%D%/peak.c %D%/peak.h \
	%D%/pooled.h \
	%D%/regions.c %D%/regions.h \
	%D%/sample_filter.c %D%/sample_filter.h \
	%D%/sampling.c %D%/sampling.h \
	%D%/shadow.c %D%/shadow.h \
	%D%/shortcuts.c %D%/shortcuts.h \
	%D%/spaces.c %D%/spaces.h \
	%D%/stack_usage.c %D%/stack_usage.h \
	%D%/sweep.c %D%/sweep.h \
	%D%/tags.c %D%/tags.h \
	%D%/thread.c %D%/thread.h \
	%D%/thread_entries.c %D%/thread_entries.h \
	%D%/totals.c %D%/totals.h \
	%D%/trace.c %D%/trace.h \
	%D%/stacks/cell_lookup.c %D%/stacks/cell_lookup.h \
	%D%/stacks/shorten.c %D%/stacks/shorten.h \
	%D%/stacks/stack_quota.c %D%/stacks/stack_quota.h \
	%D%/stacks/templates.c %D%/stacks/templates.h \
	%D%/stacks/tree.c %D%/stacks/tree.h \
	%D%/time/moments.c %D%/time/moments.h \
	%D%/time/points.c %D%/time/points.h \
	%D%/time/residency.c %D%/time/residency.h \
	%D%/time/timeline.c %D%/time/timeline.h \
	%D%/time/unseen.c %D%/time/unseen.h
