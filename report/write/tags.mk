report_libreport_la_SOURCES += \
	report/model/mtag.h \
	report/read/mtag.c report/read/mtag.h \
	report/read/mtag_trees.c report/read/mtag_trees.h \
	%D%/mtag.c \
	%D%/mtag_check.c %D%/mtag_check.h \
	%D%/mtag_numbers.c %D%/mtag_numbers.h \
	%D%/tag_exporters.h \
	%D%/tag_graph.c
