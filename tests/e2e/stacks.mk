E2E_TESTS += \
	tests/e2e/test_routes.py \
	tests/e2e/test_sampling.py \
	tests/e2e/test_stack_modes.py \
	tests/e2e/test_stack_use.py \
	tests/e2e/test_trace.py

EXTRA_DIST += tests/e2e/raw_files.py
