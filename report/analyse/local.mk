report_libreport_la_SOURCES += \
	%D%/blame.c %D%/blame.h \
	%D%/caveats.c %D%/caveats.h \
	%D%/excess.c %D%/excess.h \
	%D%/job.c %D%/job.h \
	%D%/merge.c %D%/merge.h \
	%D%/ranks.c %D%/ranks.h \
	%D%/report.c %D%/report.h \
	%D%/runtime.c %D%/runtime.h
