E2E_TESTS += \
	%D%/test_report_cache.py \
	%D%/test_report_files.py \
	%D%/test_report_heaptrack.py \
	%D%/test_report_pack.py

EXTRA_DIST += %D%/report_builds.py
