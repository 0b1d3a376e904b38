report_libreport_la_SOURCES += \
	%D%/binary.c %D%/binary.h \
	%D%/demangle.c %D%/demangle.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/search.h \
	%D%/signature.c %D%/signature.h \
	%D%/symbolizer.c %D%/symbolizer.h \
	%D%/units.c %D%/units.h
