E2E_TESTS += \
	%D%/test_api.py \
	%D%/test_report_budgets.py \
	%D%/test_report_diff.py \
	%D%/test_report_html.py \
	%D%/test_report_html_use.py \
	%D%/test_report_jobs.py \
	%D%/test_report_leaks.py \
	%D%/test_report_lists.py \
	%D%/test_report_mpi.py \
	%D%/test_report_options.py \
	%D%/test_report_rss.py \
	%D%/test_report_text.py \
	%D%/test_report_threads.py \
	%D%/test_report_time.py \
	%D%/test_report_watch.py

EXTRA_DIST += %D%/browser.js %D%/browser.py %D%/html_case.py %D%/report_case.py %D%/report_files.py tests/data

.PHONY: bench-report
bench-report: all
	$(PYTHON) -B $(srcdir)/tests/bench/report-scale --build . $(BENCH_FLAGS)
