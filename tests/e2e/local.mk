E2E_TESTS = \
	%D%/build/test_bootstrap.py \
	%D%/build/test_completion.py \
	%D%/build/test_docs.py \
	%D%/build/test_install.py \
	%D%/build/test_layout.py \
	%D%/launcher/test_config.py \
	%D%/launcher/test_foreign_settings.py \
	%D%/launcher/test_launcher.py \
	%D%/launcher/test_options.py \
	%D%/launcher/test_targets.py \
	%D%/lib/bind/test_detours.py \
	%D%/lib/builtin/test_built_in.py \
	%D%/lib/builtin/test_built_in_cases.py \
	%D%/lib/common/test_command_line.py \
	%D%/lib/common/test_earlier.py \
	%D%/lib/common/test_foreign_files.py \
	%D%/lib/common/test_ranks.py \
	%D%/lib/common/test_record.py \
	%D%/lib/control/test_ends.py \
	%D%/lib/control/test_faults.py \
	%D%/lib/control/test_feature_hazards.py \
	%D%/lib/control/test_filters.py \
	%D%/lib/control/test_outputs.py \
	%D%/lib/control/test_sandboxes.py \
	%D%/lib/control/test_tree.py \
	%D%/lib/dump/test_dump_signals.py \
	%D%/lib/dump/test_dumps.py \
	%D%/lib/dump/test_gperftools.py \
	%D%/lib/hooks/test_allocator_relatives.py \
	%D%/lib/hooks/test_allocators.py \
	%D%/lib/hooks/test_api.py \
	%D%/lib/hooks/test_cases.py \
	%D%/lib/hooks/test_hazards.py \
	%D%/lib/hooks/test_locked_memory.py \
	%D%/lib/hooks/test_paths.py \
	%D%/lib/hooks/test_pools.py \
	%D%/lib/hooks/test_real_software.py \
	%D%/lib/hooks/test_shared_memory.py \
	%D%/lib/loading/test_deepbind.py \
	%D%/lib/python/test_python_clutter.py \
	%D%/lib/python/test_python_frames.py \
	%D%/lib/python/test_python_hosts.py \
	%D%/lib/python/test_python_objects.py \
	%D%/lib/python/test_python_parallel.py \
	%D%/lib/python/test_python_workers.py \
	%D%/lib/store/test_damage.py \
	%D%/lib/store/test_death.py \
	%D%/lib/store/test_low_disk.py \
	%D%/lib/store/test_hidden.py \
	%D%/lib/store/test_kept_binaries.py \
	%D%/lib/track/test_exact.py \
	%D%/lib/track/test_mappings.py \
	%D%/lib/track/test_pages.py \
	%D%/lib/track/test_resident.py \
	%D%/lib/track/test_sampling.py \
	%D%/lib/track/test_stack_memory.py \
	%D%/lib/track/test_stack_usage.py \
	%D%/lib/track/test_tables.py \
	%D%/lib/track/test_trace.py \
	%D%/lib/track/test_valgrind.py \
	%D%/lib/unwind/test_guard_pages.py \
	%D%/lib/unwind/test_signatures.py \
	%D%/lib/unwind/test_stack_modes.py \
	%D%/lib/unwind/test_unwinder.py \
	%D%/report/analyse/test_blamed_lines.py \
	%D%/report/analyse/test_budgets.py \
	%D%/report/analyse/test_diff.py \
	%D%/report/analyse/test_footprint.py \
	%D%/report/analyse/test_gate.py \
	%D%/report/analyse/test_growth.py \
	%D%/report/analyse/test_jobs.py \
	%D%/report/analyse/test_leaks.py \
	%D%/report/analyse/test_moments.py \
	%D%/report/analyse/test_mpi.py \
	%D%/report/analyse/test_owners.py \
	%D%/report/analyse/test_python_report.py \
	%D%/report/analyse/test_runtimes.py \
	%D%/report/formats/test_heaptrack.py \
	%D%/report/formats/test_mtag.py \
	%D%/report/formats/test_pack.py \
	%D%/report/input/test_input_files.py \
	%D%/report/input/test_rotated.py \
	%D%/report/symbols/test_debug_files.py \
	%D%/report/symbols/test_name_cache.py \
	%D%/report/symbols/test_names.py \
	%D%/report/test_report_options.py \
	%D%/report/test_watch.py \
	%D%/report/write/test_exports.py \
	%D%/report/write/test_html.py \
	%D%/report/write/test_html_answers.py \
	%D%/report/write/test_html_job.py \
	%D%/report/write/test_html_use.py \
	%D%/report/write/test_lists.py \
	%D%/report/write/test_pictures.py \
	%D%/report/write/test_rss.py \
	%D%/report/write/test_text.py \
	%D%/report/write/test_threads.py

EXTRA_DIST += $(E2E_TESTS) %D%/cpython_suite.py %D%/full_disks.py %D%/support %D%/tap.py

# The programs that link heapline's own code. The tests compile the others for themselves.
if BUILD_REPORT
check_PROGRAMS += tests/ask_binary
endif
tests_ask_binary_SOURCES = tests/programs/names/ask_binary.c
tests_ask_binary_LDADD = report/libreport.la

check_PROGRAMS += tests/decode tests/patch_allocator
tests_decode_SOURCES = tests/programs/bind/decode.c
tests_decode_LDADD = lib/libcore.la
tests_patch_allocator_SOURCES = tests/programs/bind/patch_allocator.c
tests_patch_allocator_LDADD = lib/libcore.la -ldl

# -rpath makes libtool build a shared object, although it is never installed.
check_LTLIBRARIES = tests/programs/unwind/compare.la
tests_programs_unwind_compare_la_SOURCES = tests/programs/unwind/compare.c
tests_programs_unwind_compare_la_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_programs_unwind_compare_la_LIBADD = lib/libcore.la
tests_programs_unwind_compare_la_LDFLAGS = -module -avoid-version -rpath $(libdir)

# The library once more, with hooks that count which path each call takes.
check_LTLIBRARIES += tests/programs/paths/counting.la
tests_programs_paths_counting_la_SOURCES = $(lib_libheapline_la_SOURCES) \
	tests/programs/paths/counters.c tests/programs/paths/counters.h
tests_programs_paths_counting_la_CFLAGS = $(lib_libheapline_la_CFLAGS) -include tests/programs/paths/counters.h
tests_programs_paths_counting_la_LIBADD = lib/libcore.la
tests_programs_paths_counting_la_LDFLAGS = $(HOOKS_LDFLAGS) -module -rpath $(libdir)

.PHONY: check-cpython
check-cpython: all
	$(PYTHON) -B $(srcdir)/%D%/cpython_suite.py launcher/heapline $(CPYTHON)
