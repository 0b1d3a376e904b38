lib_libcore_la_SOURCES += \
	%D%/allocator.c %D%/allocator.h \
	%D%/clock.c %D%/clock.h \
	%D%/command.c %D%/command.h \
	%D%/compiler.h \
	%D%/descriptors.c %D%/descriptors.h \
	%D%/hidden.c %D%/hidden.h \
	%D%/lock.c %D%/lock.h \
	%D%/map.c %D%/map.h \
	%D%/memory.c %D%/memory.h \
	%D%/mode.h \
	%D%/probe.c %D%/probe.h \
	%D%/program.c %D%/program.h \
	%D%/quota.c %D%/quota.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/say.c %D%/say.h \
	%D%/selection.c %D%/selection.h \
	%D%/settings.c %D%/settings.h \
	%D%/symbols.c %D%/symbols.h \
	%D%/symtab.c %D%/symtab.h \
	%D%/tls.c %D%/tls.h \
	%D%/proc/maps.c %D%/proc/maps.h \
	%D%/proc/resident.c %D%/proc/resident.h \
	%D%/proc/smaps.c %D%/proc/smaps.h \
	%D%/proc/usage.c %D%/proc/usage.h \
	%D%/sandbox/bpf.c %D%/sandbox/bpf.h \
	%D%/sandbox/gate.c %D%/sandbox/gate.h \
	%D%/sandbox/held_files.c %D%/sandbox/held_files.h \
	%D%/sandbox/seccomp.c %D%/sandbox/seccomp.h \
	%D%/signals/actions.c %D%/signals/actions.h \
	%D%/signals/masks.c %D%/signals/masks.h
