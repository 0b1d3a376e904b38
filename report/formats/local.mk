report_libreport_la_SOURCES += \
	%D%/bytes.c %D%/bytes.h \
	%D%/exit_state.c %D%/exit_state.h \
	%D%/export.h \
	%D%/import.c %D%/import.h \
	%D%/stream.c %D%/stream.h \
	%D%/heaptrack/event_sums.c %D%/heaptrack/event_sums.h \
	%D%/heaptrack/heaptrack.c %D%/heaptrack/heaptrack.h \
	%D%/heaptrack/lines.c \
	%D%/hlprof/allocators.c \
	%D%/hlprof/cells.c \
	%D%/hlprof/chunks.c %D%/hlprof/chunks.h \
	%D%/hlprof/command.c \
	%D%/hlprof/copy.c %D%/hlprof/copy.h \
	%D%/hlprof/dumps.c \
	%D%/hlprof/groups.c \
	%D%/hlprof/moments.c \
	%D%/hlprof/pool.c %D%/hlprof/pool.h \
	%D%/hlprof/process.c \
	%D%/hlprof/profile.c %D%/hlprof/profile.h \
	%D%/hlprof/reader.h \
	%D%/hlprof/residency.c \
	%D%/hlprof/stack_usage.c \
	%D%/hlprof/stacks.c \
	%D%/hlprof/threads.c \
	%D%/hlprof/trace.c %D%/hlprof/trace.h \
	%D%/mtag/read.c %D%/mtag/read.h \
	%D%/mtag/trees.c %D%/mtag/trees.h \
	%D%/mtag/write.c %D%/mtag/write.h \
	%D%/pack/index.c %D%/pack/index.h \
	%D%/pack/name_book.c %D%/pack/name_book.h \
	%D%/pack/part.c %D%/pack/part.h \
	%D%/pack/read.c %D%/pack/read.h \
	%D%/pack/write.c %D%/pack/write.h \
	%D%/record/record.c %D%/record/record.h
