report_libreport_la_SOURCES += \
	%D%/cells.c %D%/cells.h \
	%D%/chunks.c %D%/chunks.h \
	%D%/fate.c %D%/fate.h \
	%D%/find.c %D%/find.h \
	%D%/input.c %D%/input.h \
	%D%/moments.c %D%/moments.h \
	%D%/profile.c %D%/profile.h \
	%D%/record.c %D%/record.h \
	%D%/residency.c %D%/residency.h
