E2E_TESTS += \
	%D%/test_config.py \
	%D%/test_filters.py \
	%D%/test_hidden.py \
	%D%/test_outputs.py
