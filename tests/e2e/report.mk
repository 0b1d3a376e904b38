E2E_TESTS += \
	%D%/test_report_jobs.py \
	%D%/test_report_mpi.py

EXTRA_DIST += %D%/report_files.py tests/data

.PHONY: bench-report
bench-report: all
	$(PYTHON) -B $(srcdir)/tests/bench/report-scale --report report/heapline-report
