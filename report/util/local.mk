report_libreport_la_SOURCES += \
	%D%/cursor.c %D%/cursor.h \
	%D%/emitter.c %D%/emitter.h \
	%D%/error.c %D%/error.h \
	%D%/escape.c %D%/escape.h \
	%D%/figures.c %D%/figures.h \
	%D%/folder_files.c %D%/folder_files.h \
	%D%/keyboard.c %D%/keyboard.h \
	%D%/memory.c %D%/memory.h \
	%D%/output.c %D%/output.h \
	%D%/path.c %D%/path.h \
	%D%/patterns.c %D%/patterns.h \
	%D%/progress.c %D%/progress.h \
	%D%/set.c %D%/set.h \
	%D%/terminal.c %D%/terminal.h
