report_libreport_la_SOURCES += \
	%D%/csv.c \
	%D%/exporters.h \
	%D%/json.c \
	%D%/pack.c \
	%D%/text.c %D%/text.h \
	%D%/text_job.c \
	%D%/text_process.c \
	%D%/text_rows.c
