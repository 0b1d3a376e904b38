report_libreport_la_SOURCES += \
	%D%/advice.c %D%/advice.h \
	%D%/cache.c %D%/cache.h \
	%D%/debug_files.c %D%/debug_files.h \
	%D%/demangle.c %D%/demangle.h \
	%D%/namer.c %D%/namer.h \
	%D%/notebooks.c %D%/notebooks.h \
	%D%/runtime_names.c %D%/runtime_names.h \
	%D%/search.c %D%/search.h \
	%D%/symbolizer.c %D%/symbolizer.h \
	%D%/elf/binary.c %D%/elf/binary.h \
	%D%/elf/elf_file.c %D%/elf/elf_file.h \
	%D%/elf/ranges.c %D%/elf/ranges.h \
	%D%/elf/returned_string.c %D%/elf/returned_string.h \
	%D%/elf/signature.c %D%/elf/signature.h \
	%D%/elf/table.c %D%/elf/table.h \
	%D%/elf/units.c %D%/elf/units.h \
	%D%/elf/variables.c %D%/elf/variables.h
