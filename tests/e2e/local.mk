E2E_TESTS = \
	%D%/test_allocator_relatives.py \
	%D%/test_allocators.py \
	%D%/test_api.py \
	%D%/test_bootstrap.py \
	%D%/test_cases.py \
	%D%/test_command_line.py \
	%D%/test_completion.py \
	%D%/test_config.py \
	%D%/test_damage.py \
	%D%/test_death.py \
	%D%/test_dump_signals.py \
	%D%/test_dumps.py \
	%D%/test_earlier.py \
	%D%/test_ends.py \
	%D%/test_exact.py \
	%D%/test_faults.py \
	%D%/test_feature_hazards.py \
	%D%/test_filters.py \
	%D%/test_floor.py \
	%D%/test_foreign_files.py \
	%D%/test_foreign_settings.py \
	%D%/test_gperftools.py \
	%D%/test_guard_pages.py \
	%D%/test_hazards.py \
	%D%/test_hidden.py \
	%D%/test_install.py \
	%D%/test_kept_binaries.py \
	%D%/test_launcher.py \
	%D%/test_locked_memory.py \
	%D%/test_mappings.py \
	%D%/test_options.py \
	%D%/test_outputs.py \
	%D%/test_python_clutter.py \
	%D%/test_python_frames.py \
	%D%/test_python_hosts.py \
	%D%/test_python_objects.py \
	%D%/test_real_software.py \
	%D%/test_ranks.py \
	%D%/test_record.py \
	%D%/test_report_budgets.py \
	%D%/test_report_cache.py \
	%D%/test_report_debug_files.py \
	%D%/test_report_diff.py \
	%D%/test_report_exports.py \
	%D%/test_report_files.py \
	%D%/test_report_gate.py \
	%D%/test_report_growth.py \
	%D%/test_report_heaptrack.py \
	%D%/test_report_html.py \
	%D%/test_report_html_answers.py \
	%D%/test_report_html_job.py \
	%D%/test_report_html_use.py \
	%D%/test_report_jobs.py \
	%D%/test_report_leaks.py \
	%D%/test_report_lists.py \
	%D%/test_report_mpi.py \
	%D%/test_report_mtag.py \
	%D%/test_report_names.py \
	%D%/test_report_options.py \
	%D%/test_report_owners.py \
	%D%/test_report_pack.py \
	%D%/test_report_pictures.py \
	%D%/test_report_places.py \
	%D%/test_report_python.py \
	%D%/test_report_rotated.py \
	%D%/test_report_rss.py \
	%D%/test_report_runtimes.py \
	%D%/test_report_text.py \
	%D%/test_report_threads.py \
	%D%/test_report_time.py \
	%D%/test_report_watch.py \
	%D%/test_routes.py \
	%D%/test_sampling.py \
	%D%/test_sandboxes.py \
	%D%/test_stack_memory.py \
	%D%/test_stack_modes.py \
	%D%/test_stack_use.py \
	%D%/test_tables.py \
	%D%/test_targets.py \
	%D%/test_trace.py \
	%D%/test_tree.py \
	%D%/test_unwinder.py \
	%D%/test_valgrind.py

EXTRA_DIST += $(E2E_TESTS) %D%/browser.js %D%/browser.py %D%/clean_python.py \
	%D%/cpython_suite.py %D%/dump_case.py %D%/full_disks.py \
	%D%/export_case.py %D%/harness.py %D%/html_case.py %D%/python_case.py %D%/raw_files.py \
	%D%/report_builds.py %D%/report_case.py %D%/report_files.py %D%/tap.py

# The two programs that link heapline's own code. The tests compile the others for themselves.
if BUILD_REPORT
check_PROGRAMS += tests/ask_binary
endif
tests_ask_binary_SOURCES = tests/programs/names/ask_binary.c
tests_ask_binary_LDADD = report/libreport.la

# -rpath makes libtool build a shared object, although it is never installed.
check_LTLIBRARIES = tests/programs/unwind/compare.la
tests_programs_unwind_compare_la_SOURCES = tests/programs/unwind/compare.c
tests_programs_unwind_compare_la_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_programs_unwind_compare_la_LIBADD = lib/libcore.la
tests_programs_unwind_compare_la_LDFLAGS = -module -avoid-version -rpath $(libdir)

.PHONY: check-cpython
check-cpython: all
	$(PYTHON) -B $(srcdir)/%D%/cpython_suite.py launcher/heapline $(CPYTHON)
