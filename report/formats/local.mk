report_libreport_la_SOURCES += \
	%D%/bytes.c %D%/bytes.h \
	%D%/exit_state.c %D%/exit_state.h \
	%D%/export.h \
	%D%/holes.h \
	%D%/import.c %D%/import.h \
	%D%/stream.c %D%/stream.h \
	%D%/heaptrack/event_sums.c %D%/heaptrack/event_sums.h \
	%D%/heaptrack/heaptrack.c %D%/heaptrack/heaptrack.h \
	%D%/heaptrack/lines.c \
	%D%/hlprof/cells.c %D%/hlprof/cells.h \
	%D%/hlprof/chunks.c %D%/hlprof/chunks.h \
	%D%/hlprof/command.c %D%/hlprof/command.h \
	%D%/hlprof/copy.c %D%/hlprof/copy.h \
	%D%/hlprof/dumps.c %D%/hlprof/dumps.h \
	%D%/hlprof/frames.c %D%/hlprof/frames.h \
	%D%/hlprof/moments.c %D%/hlprof/moments.h \
	%D%/hlprof/pool.c %D%/hlprof/pool.h \
	%D%/hlprof/profile.c %D%/hlprof/profile.h \
	%D%/hlprof/profile_facts.c %D%/hlprof/profile_facts.h \
	%D%/hlprof/residency.c %D%/hlprof/residency.h \
	%D%/hlprof/stack_usage.c %D%/hlprof/stack_usage.h \
	%D%/hlprof/threads.c %D%/hlprof/threads.h \
	%D%/hlprof/trace.c %D%/hlprof/trace.h \
	%D%/mtag/read.c %D%/mtag/read.h \
	%D%/mtag/trees.c %D%/mtag/trees.h \
	%D%/mtag/write.c %D%/mtag/write.h \
	%D%/pack/index.c %D%/pack/index.h \
	%D%/pack/name_book.c %D%/pack/name_book.h \
	%D%/pack/part.c %D%/pack/part.h \
	%D%/pack/read.c %D%/pack/read.h \
	%D%/pack/write.c %D%/pack/write.h \
	%D%/record/attribute.c %D%/record/attribute.h \
	%D%/record/record.c %D%/record/record.h
