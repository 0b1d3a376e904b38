report_libreport_la_SOURCES += %D%/tag_exporters.h
