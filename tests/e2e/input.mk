E2E_TESTS += \
	%D%/test_report_files.py
