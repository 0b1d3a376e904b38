E2E_TESTS += tests/e2e/test_report_heaptrack.py
