lib_libheapline_la_SOURCES += \
	%D%/libraries.c
