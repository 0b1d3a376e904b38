report_libreport_la_SOURCES += \
	%D%/attribute.c %D%/attribute.h \
	%D%/bytes.c %D%/bytes.h \
	%D%/cells.c %D%/cells.h \
	%D%/children.c %D%/children.h \
	%D%/chunks.c %D%/chunks.h \
	%D%/command.c %D%/command.h \
	%D%/depths.c %D%/depths.h \
	%D%/dumps.c %D%/dumps.h \
	%D%/fate.c %D%/fate.h \
	%D%/find.c %D%/find.h \
	%D%/frames.c %D%/frames.h \
	%D%/heaptrack.c %D%/heaptrack.h %D%/heaptrack_lines.c \
	%D%/holes.h \
	%D%/import.c %D%/import.h \
	%D%/importers.c \
	%D%/input.c %D%/input.h \
	%D%/moments.c %D%/moments.h \
	%D%/mtag.c %D%/mtag.h \
	%D%/mtag_trees.c %D%/mtag_trees.h \
	%D%/name_book.c %D%/name_book.h \
	%D%/pack.c %D%/pack.h \
	%D%/pack_index.c %D%/pack_index.h \
	%D%/part.c %D%/part.h \
	%D%/pool.c %D%/pool.h \
	%D%/profile.c %D%/profile.h \
	%D%/profile_facts.c %D%/profile_facts.h \
	%D%/record.c %D%/record.h \
	%D%/residency.c %D%/residency.h \
	%D%/rotated.c %D%/rotated.h \
	%D%/snapshot.c %D%/snapshot.h \
	%D%/stream.c %D%/stream.h \
	%D%/tally.c %D%/tally.h \
	%D%/threads.c %D%/threads.h \
	%D%/trace.c %D%/trace.h
