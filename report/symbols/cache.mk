report_libreport_la_SOURCES += \
	%D%/cache.c %D%/cache.h \
	%D%/namer.c %D%/namer.h
