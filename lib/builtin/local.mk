lib_libheapline_la_SOURCES += \
	%D%/candidates.c %D%/candidates.h \
	%D%/entry.h \
	%D%/families.c %D%/families.h \
	%D%/general.c %D%/general.h \
	%D%/hooks.c %D%/hooks.h \
	%D%/imports.c %D%/imports.h \
	%D%/inlining.c %D%/inlining.h \
	%D%/install.c %D%/install.h \
	%D%/record.c %D%/record.h \
	%D%/search.c %D%/search.h
