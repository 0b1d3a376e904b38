lib_libcore_la_SOURCES += \
	%D%/binaries.c %D%/binaries.h \
	%D%/code/aarch64.c \
	%D%/code/machine.h \
	%D%/code/near.c %D%/code/near.h \
	%D%/code/x86_64.c \
	%D%/code/x86_decode.c %D%/code/x86_decode.h \
	%D%/detour.c %D%/detour.h \
	%D%/imports.c %D%/imports.h \
	%D%/scopes.c %D%/scopes.h \
	%D%/slots.c %D%/slots.h
