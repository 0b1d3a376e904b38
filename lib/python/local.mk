lib_libcore_la_SOURCES += \
	%D%/call.h \
	%D%/functions.c %D%/functions.h \
	%D%/interpreter.c %D%/interpreter.h \
	%D%/layout.c %D%/layout.h \
	%D%/lines.c %D%/lines.h \
	%D%/merge.c %D%/merge.h \
	%D%/needs.c %D%/needs.h \
	%D%/positions.c %D%/positions.h \
	%D%/roles.c %D%/roles.h \
	%D%/stack.c %D%/stack.h \
	%D%/states.c %D%/states.h \
	%D%/waits.c %D%/waits.h

lib_libheapline_la_SOURCES += \
	%D%/hooks/allocators.c \
	%D%/hooks/cell_cache.c %D%/hooks/cell_cache.h \
	%D%/hooks/gil.c %D%/hooks/gil.h \
	%D%/hooks/mimalloc.c %D%/hooks/mimalloc.h \
	%D%/hooks/pool_entries.h \
	%D%/hooks/pools.c %D%/hooks/pools.h \
	%D%/hooks/wrapper.c %D%/hooks/wrapper.h
