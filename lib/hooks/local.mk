lib_libheapline_la_SOURCES += \
	%D%/api.c \
	%D%/call.h \
	%D%/charge.h \
	%D%/children.c \
	%D%/confine.c %D%/confine.h \
	%D%/descriptors.c %D%/descriptors.h \
	%D%/events.c %D%/events.h \
	%D%/exec.c \
	%D%/fast.c %D%/fast.h \
	%D%/forks.c %D%/forks.h \
	%D%/instrument.c \
	%D%/lent.c %D%/lent.h \
	%D%/malloc.c \
	%D%/masks.c \
	%D%/memlock.c \
	%D%/mmap.c %D%/mmap.h \
	%D%/names.c \
	%D%/new.c \
	%D%/operators.c %D%/operators.h \
	%D%/pools.c \
	%D%/process.c \
	%D%/relatives.c %D%/relatives.h \
	%D%/sampled.c %D%/sampled.h \
	%D%/shared_memory.c %D%/shared_memory.h \
	%D%/signals.c \
	%D%/sized.c %D%/sized.h \
	%D%/tags.c \
	%D%/taps/tap_slots.c %D%/taps/tap_slots.h \
	%D%/taps/taps.c %D%/taps/taps.h
