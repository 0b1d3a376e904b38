report_libreport_la_SOURCES += \
	%D%/children.c %D%/children.h \
	%D%/descendants.c %D%/descendants.h \
	%D%/file.c %D%/file.h \
	%D%/find.c %D%/find.h \
	%D%/folder.c %D%/folder.h \
	%D%/importers.c \
	%D%/input.c %D%/input.h \
	%D%/pair.c %D%/pair.h \
	%D%/process_tree.c %D%/process_tree.h \
	%D%/rotated.c %D%/rotated.h
