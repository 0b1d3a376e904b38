E2E_TESTS += \
	%D%/test_report_debug_files.py \
	%D%/test_report_names.py \
	%D%/test_report_runtimes.py

if BUILD_REPORT
check_PROGRAMS += tests/ask_binary
endif
tests_ask_binary_SOURCES = tests/programs/names/ask_binary.c
tests_ask_binary_LDADD = report/libreport.la
