lib_libcore_la_SOURCES += \
	%D%/binaries.c %D%/binaries.h \
	%D%/imports.c %D%/imports.h \
	%D%/patch.c %D%/patch.h \
	%D%/slots.c %D%/slots.h

