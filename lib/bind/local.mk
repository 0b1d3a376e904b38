lib_libcore_la_SOURCES += \
	%D%/raw_exit.c %D%/raw_exit.h
