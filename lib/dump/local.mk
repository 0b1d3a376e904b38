lib_libcore_la_SOURCES += \
	%D%/dumper.c %D%/dumper.h \
	%D%/gperftools.c %D%/gperftools.h \
	%D%/heap_file.c %D%/heap_file.h \
	%D%/triggers.c %D%/triggers.h \
	%D%/watchdog.c %D%/watchdog.h
