report_libreport_la_SOURCES += \
	%D%/cells.c %D%/cells.h \
	%D%/chunks.c %D%/chunks.h \
	%D%/fate.c %D%/fate.h \
	%D%/find.c %D%/find.h \
	%D%/input.c %D%/input.h \
	%D%/profile.c %D%/profile.h \
	%D%/record.c %D%/record.h
