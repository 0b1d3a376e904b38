E2E_TESTS += \
	tests/e2e/test_report_exports.py \
	tests/e2e/test_report_mtag.py \
	tests/e2e/test_report_pictures.py

EXTRA_DIST += tests/e2e/export_case.py
