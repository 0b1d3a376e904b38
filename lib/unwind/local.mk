lib_libcore_la_SOURCES += \
	%D%/aarch64.c %D%/aarch64.h \
	%D%/addresses.c %D%/addresses.h \
	%D%/backtrace.c \
	%D%/bounds.c %D%/bounds.h \
	%D%/calls.c %D%/calls.h \
	%D%/capture.c %D%/capture.h \
	%D%/careful_walk.c \
	%D%/cfi.c %D%/cfi.h \
	%D%/cpu.h \
	%D%/dwarf.h \
	%D%/eh_frame.c %D%/eh_frame.h \
	%D%/frames.c %D%/frames.h \
	%D%/libunwind.c %D%/libunwind.h \
	%D%/native_skip.c %D%/native_skip.h \
	%D%/object.c %D%/object.h \
	%D%/quick_walk.c \
	%D%/rules.c %D%/rules.h \
	%D%/signatures.c %D%/signatures.h \
	%D%/stack.c %D%/stack.h \
	%D%/step.c %D%/step.h \
	%D%/walk.h
