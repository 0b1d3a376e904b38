lib_libheapline_la_SOURCES += \
	%D%/candidates.c %D%/candidates.h \
	%D%/families.c %D%/families.h \
	%D%/hooks.c %D%/hooks.h \
	%D%/inlining.c %D%/inlining.h \
	%D%/install.c %D%/install.h \
	%D%/search.c %D%/search.h
