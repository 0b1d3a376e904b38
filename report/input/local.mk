report_libreport_la_SOURCES += \
	%D%/find.c %D%/find.h \
	%D%/importers.c \
	%D%/input.c %D%/input.h \
	%D%/rotated.c %D%/rotated.h
