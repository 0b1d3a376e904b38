report_libreport_la_SOURCES += \
	%D%/advice.c %D%/advice.h \
	%D%/binary.c %D%/binary.h \
	%D%/debug_files.c %D%/debug_files.h \
	%D%/debuginfod.c %D%/debuginfod.h \
	%D%/demangle.c %D%/demangle.h \
	%D%/elf_file.c %D%/elf_file.h \
	%D%/patterns.c %D%/patterns.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/returned_string.c %D%/returned_string.h \
	%D%/runtime_names.c %D%/runtime_names.h \
	%D%/search.c %D%/search.h \
	%D%/signature.c %D%/signature.h \
	%D%/split.c %D%/split.h \
	%D%/symbolizer.c %D%/symbolizer.h \
	%D%/table.c %D%/table.h \
	%D%/units.c %D%/units.h \
	%D%/wrapper_names.c %D%/wrapper_names.h
