E2E_TESTS += \
	%D%/test_dump_signals.py \
	%D%/test_dumps.py \
	%D%/test_feature_hazards.py \
	%D%/test_gperftools.py

EXTRA_DIST += %D%/dump_case.py
