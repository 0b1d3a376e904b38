report_libreport_la_SOURCES += \
	report/model/mtag.h \
	%D%/mtag.c \
	%D%/mtag_numbers.c %D%/mtag_numbers.h \
	%D%/tag_exporters.h \
	%D%/tag_graph.c
