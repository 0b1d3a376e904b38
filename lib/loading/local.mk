lib_libheapline_la_SOURCES += \
	%D%/deepbind.c %D%/deepbind.h \
	%D%/glibc_malloc.c %D%/glibc_malloc.h \
	%D%/libraries.c
