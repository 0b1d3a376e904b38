# What the launcher and the report tool share with the library.
noinst_LTLIBRARIES += %D%/libcommon.la
lib_libcommon_la_SOURCES = \
	%D%/common/annex.h \
	%D%/common/bulky.h \
	%D%/common/cache_folder.c %D%/common/cache_folder.h \
	%D%/common/child_entry.h \
	%D%/common/clear.c %D%/common/clear.h \
	%D%/common/command_entry.h \
	%D%/common/depth.h \
	%D%/common/dump.h \
	%D%/common/earlier.c %D%/common/earlier.h \
	%D%/common/exports.c %D%/common/exports.h \
	%D%/common/file_id.h \
	%D%/common/files.c %D%/common/files.h \
	%D%/common/folder.c %D%/common/folder.h \
	%D%/common/identity.c %D%/common/identity.h \
	%D%/common/installed.h \
	%D%/common/job.c %D%/common/job.h \
	%D%/common/launchers.c %D%/common/launchers.h \
	%D%/common/lists.c %D%/common/lists.h \
	%D%/common/moment.h \
	%D%/common/marks.h \
	%D%/common/name_lock.c %D%/common/name_lock.h \
	%D%/common/names.c %D%/common/names.h \
	%D%/common/options.c %D%/common/options.h \
	%D%/common/pool.c %D%/common/pool.h \
	%D%/common/process.c %D%/common/process.h \
	%D%/common/procs.c %D%/common/procs.h \
	%D%/common/profile.h \
	%D%/common/python.c %D%/common/python.h \
	%D%/common/record.c %D%/common/record.h \
	%D%/common/remains.c %D%/common/remains.h \
	%D%/common/run.c %D%/common/run.h \
	%D%/common/secret_names.c %D%/common/secret_names.h \
	%D%/common/secrets.c %D%/common/secrets.h \
	%D%/common/settings_text.c %D%/common/settings_text.h \
	%D%/common/spelling.c %D%/common/spelling.h \
	%D%/common/sys.c %D%/common/sys.h \
	%D%/common/system_memory.c %D%/common/system_memory.h \
	%D%/common/text.c %D%/common/text.h \
	%D%/common/trace.h \
	%D%/common/units.c %D%/common/units.h
lib_libcommon_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

# Exceptions from operator new, and thread cancellation, pass through the hooks.
GUEST_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fasynchronous-unwind-tables -fno-plt

# All but the hooks, so that unit tests keep the real malloc.
noinst_LTLIBRARIES += %D%/libcore.la
lib_libcore_la_SOURCES = \
	%D%/base/allocator.c %D%/base/allocator.h \
	%D%/base/bpf.c %D%/base/bpf.h \
	%D%/base/budget.c %D%/base/budget.h \
	%D%/base/clock.c %D%/base/clock.h \
	%D%/base/command.c %D%/base/command.h \
	%D%/base/compiler.h \
	%D%/base/descriptors.c %D%/base/descriptors.h \
	%D%/base/gate.c %D%/base/gate.h \
	%D%/base/held.c %D%/base/held.h \
	%D%/base/hidden.c %D%/base/hidden.h \
	%D%/base/lines.c %D%/base/lines.h \
	%D%/base/lock.c %D%/base/lock.h \
	%D%/base/map.c %D%/base/map.h \
	%D%/base/mapped_file.c %D%/base/mapped_file.h \
	%D%/base/maps.c %D%/base/maps.h \
	%D%/base/memory.c %D%/base/memory.h \
	%D%/base/notice.c %D%/base/notice.h \
	%D%/base/outlet.c %D%/base/outlet.h \
	%D%/base/probe.c %D%/base/probe.h \
	%D%/base/program.c %D%/base/program.h \
	%D%/base/ranges.c %D%/base/ranges.h \
	%D%/base/resident.c %D%/base/resident.h \
	%D%/base/seccomp.c %D%/base/seccomp.h \
	%D%/base/selection.c %D%/base/selection.h \
	%D%/base/settings.c %D%/base/settings.h \
	%D%/base/sparse.c %D%/base/sparse.h \
	%D%/base/symbols.c %D%/base/symbols.h \
	%D%/base/symtab.c %D%/base/symtab.h \
	%D%/base/tls.c %D%/base/tls.h \
	%D%/base/smaps.c %D%/base/smaps.h \
	%D%/base/usage.c %D%/base/usage.h \
	%D%/unwind/aarch64.c %D%/unwind/aarch64.h \
	%D%/unwind/addresses.c %D%/unwind/addresses.h \
	%D%/unwind/backtrace.c \
	%D%/unwind/bounds.c %D%/unwind/bounds.h \
	%D%/unwind/calls.c %D%/unwind/calls.h \
	%D%/unwind/capture.c %D%/unwind/capture.h \
	%D%/unwind/cfi.c %D%/unwind/cfi.h \
	%D%/unwind/cpu.h \
	%D%/unwind/dwarf.h \
	%D%/unwind/eh_frame.c %D%/unwind/eh_frame.h \
	%D%/unwind/frames.c %D%/unwind/frames.h \
	%D%/unwind/libunwind.c %D%/unwind/libunwind.h \
	%D%/unwind/object.c %D%/unwind/object.h \
	%D%/unwind/passage.c %D%/unwind/passage.h \
	%D%/unwind/python/functions.c %D%/unwind/python/functions.h \
	%D%/unwind/python/interpreter.c %D%/unwind/python/interpreter.h \
	%D%/unwind/python/layout.c %D%/unwind/python/layout.h \
	%D%/unwind/python/lines.c %D%/unwind/python/lines.h \
	%D%/unwind/python/places.c %D%/unwind/python/places.h \
	%D%/unwind/python/roles.c %D%/unwind/python/roles.h \
	%D%/unwind/python/script.c %D%/unwind/python/script.h \
	%D%/unwind/python/states.c %D%/unwind/python/states.h \
	%D%/unwind/python/weave.c %D%/unwind/python/weave.h \
	%D%/unwind/routes.c %D%/unwind/routes.h \
	%D%/unwind/rules.c %D%/unwind/rules.h \
	%D%/unwind/stack.c %D%/unwind/stack.h \
	%D%/unwind/step.c %D%/unwind/step.h \
	%D%/unwind/walk.c \
	%D%/store/child_table.c %D%/store/child_table.h \
	%D%/store/chunks.c %D%/store/chunks.h \
	%D%/store/command_chunk.c %D%/store/command_chunk.h \
	%D%/store/damage.c %D%/store/damage.h \
	%D%/store/descendants.c %D%/store/descendants.h \
	%D%/store/elf_copy.c %D%/store/elf_copy.h \
	%D%/store/file_system.c %D%/store/file_system.h \
	%D%/store/floor.c %D%/store/floor.h \
	%D%/store/kept_folder.c %D%/store/kept_folder.h \
	%D%/store/leftovers.c %D%/store/leftovers.h \
	%D%/store/pieces.c %D%/store/pieces.h \
	%D%/store/place.c %D%/store/place.h \
	%D%/store/pool_file.c %D%/store/pool_file.h \
	%D%/store/profile_file.c %D%/store/profile_file.h \
	%D%/store/reach.c %D%/store/reach.h \
	%D%/store/record_file.c %D%/store/record_file.h \
	%D%/store/slots.c %D%/store/slots.h \
	%D%/store/storage.c %D%/store/storage.h \
	%D%/store/trace_file.c %D%/store/trace_file.h \
	%D%/track/blocks.c %D%/track/blocks.h \
	%D%/track/cells.c %D%/track/cells.h \
	%D%/track/count.h \
	%D%/track/depths.c %D%/track/depths.h \
	%D%/track/dumps.c %D%/track/dumps.h \
	%D%/track/flow.c %D%/track/flow.h \
	%D%/track/leaves.c %D%/track/leaves.h \
	%D%/track/mappings.c %D%/track/mappings.h \
	%D%/track/moments.c %D%/track/moments.h \
	%D%/track/owners.c %D%/track/owners.h \
	%D%/track/patterns.c %D%/track/patterns.h \
	%D%/track/peak.c %D%/track/peak.h \
	%D%/track/points.c %D%/track/points.h \
	%D%/track/pooled.h \
	%D%/track/ration.c %D%/track/ration.h \
	%D%/track/reallocs.c %D%/track/reallocs.h \
	%D%/track/regions.c %D%/track/regions.h \
	%D%/track/residency.c %D%/track/residency.h \
	%D%/track/sampling.c %D%/track/sampling.h \
	%D%/track/shadow.c %D%/track/shadow.h \
	%D%/track/shortcuts.c %D%/track/shortcuts.h \
	%D%/track/shorten.c %D%/track/shorten.h \
	%D%/track/sieve.c %D%/track/sieve.h \
	%D%/track/sites.c %D%/track/sites.h \
	%D%/track/sizes.c %D%/track/sizes.h \
	%D%/track/sweep.c %D%/track/sweep.h \
	%D%/track/tags.c %D%/track/tags.h \
	%D%/track/templates.c %D%/track/templates.h \
	%D%/track/thread.c %D%/track/thread.h \
	%D%/track/timeline.c %D%/track/timeline.h \
	%D%/track/totals.c %D%/track/totals.h \
	%D%/track/trace.c %D%/track/trace.h \
	%D%/track/tree.c %D%/track/tree.h \
	%D%/track/unseen.c %D%/track/unseen.h \
	%D%/control/bus_errors.c %D%/control/bus_errors.h \
	%D%/control/bystanders.c %D%/control/bystanders.h \
	%D%/control/child.c %D%/control/child.h \
	%D%/control/child_names.c %D%/control/child_names.h \
	%D%/control/children.c %D%/control/children.h \
	%D%/control/confine.c %D%/control/confine.h \
	%D%/control/dumper.c %D%/control/dumper.h \
	%D%/control/environment.c %D%/control/environment.h \
	%D%/control/exec.c %D%/control/exec.h \
	%D%/control/filter.c %D%/control/filter.h \
	%D%/control/finish.c %D%/control/finish.h \
	%D%/control/gperftools.c %D%/control/gperftools.h \
	%D%/control/heap_file.c %D%/control/heap_file.h \
	%D%/control/install.c %D%/control/install.h \
	%D%/control/keep.c %D%/control/keep.h \
	%D%/control/masks.c %D%/control/masks.h \
	%D%/control/messages.c %D%/control/messages.h \
	%D%/control/mode.h \
	%D%/control/notices.c %D%/control/notices.h \
	%D%/control/outputs.c %D%/control/outputs.h \
	%D%/control/python.c %D%/control/python.h \
	%D%/control/raw_exit.c %D%/control/raw_exit.h \
	%D%/control/reporter.c %D%/control/reporter.h \
	%D%/control/say.c %D%/control/say.h \
	%D%/control/signals.c %D%/control/signals.h \
	%D%/control/start.c %D%/control/start.h \
	%D%/control/target.c %D%/control/target.h \
	%D%/control/threshold.h \
	%D%/control/triggers.c %D%/control/triggers.h \
	%D%/control/unrecorded.c %D%/control/unrecorded.h \
	%D%/control/watchdog.c %D%/control/watchdog.h
lib_libcore_la_CFLAGS = $(GUEST_CFLAGS)
lib_libcore_la_LIBADD = %D%/libcommon.la

lib_LTLIBRARIES += %D%/libheapline.la
lib_libheapline_la_SOURCES = \
	%D%/hooks/api.c \
	%D%/hooks/call.h \
	%D%/hooks/children.c \
	%D%/hooks/confine.c %D%/hooks/confine.h \
	%D%/hooks/descriptors.c %D%/hooks/descriptors.h \
	%D%/hooks/dump.c \
	%D%/hooks/events.c %D%/hooks/events.h \
	%D%/hooks/exec.c \
	%D%/hooks/fast.c %D%/hooks/fast.h \
	%D%/hooks/forks.c %D%/hooks/forks.h \
	%D%/hooks/instrument.c \
	%D%/hooks/malloc.c \
	%D%/hooks/masks.c \
	%D%/hooks/memlock.c \
	%D%/hooks/mmap.c %D%/hooks/mmap.h \
	%D%/hooks/modules.c \
	%D%/hooks/names.c %D%/hooks/names.h \
	%D%/hooks/new.c \
	%D%/hooks/next.h \
	%D%/hooks/operators.c %D%/hooks/operators.h \
	%D%/hooks/pooled.c %D%/hooks/pooled.h \
	%D%/hooks/process.c \
	%D%/hooks/python.c %D%/hooks/python.h \
	%D%/hooks/relatives.c %D%/hooks/relatives.h \
	%D%/hooks/sampled.c %D%/hooks/sampled.h \
	%D%/hooks/signals.c \
	%D%/hooks/tags.c
lib_libheapline_la_CFLAGS = $(GUEST_CFLAGS) -fno-builtin
lib_libheapline_la_LIBADD = %D%/libcore.la
# Lazy binding would enter the loader from inside a hook, and take kilobytes of stack.
# Sections are sorted for common/bulky.h.
lib_libheapline_la_LDFLAGS = -avoid-version -Wl,-z,defs -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--sort-section=name -Wl,--version-script=$(srcdir)/%D%/heapline.map
EXTRA_lib_libheapline_la_DEPENDENCIES = %D%/heapline.map
EXTRA_DIST += %D%/heapline.map

include_HEADERS = %D%/heapline.h
dist_man_MANS += man/heapline.3 man/heapline-formats.5
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = %D%/heapline.pc

# Nothing links the library, so its .la file is of no use. But without it, libtool cannot uninstall.
install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/libheapline.la'
uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libheapline.so'
