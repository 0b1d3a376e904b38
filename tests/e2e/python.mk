E2E_TESTS += \
	tests/e2e/test_python_frames.py \
	tests/e2e/test_python_hosts.py \
	tests/e2e/test_python_objects.py \
	tests/e2e/test_report_python.py

EXTRA_DIST += tests/e2e/python_case.py tests/e2e/cpython_suite.py

.PHONY: check-cpython
check-cpython: all
	$(PYTHON) -B $(srcdir)/tests/e2e/cpython_suite.py launcher/heapline $(CPYTHON)
