# `make fuzz` builds libFuzzer targets with Clang, whatever CC is, and runs each for FUZZ_SECONDS.
FUZZ_CC = clang
FUZZ_SECONDS = 60
FUZZ_JOBS = 1
FUZZ_TARGETS = record profile pack pack_contents cached_names function_name suppressions thread_rules trace \
	heaptrack mtag

FUZZ_DIR = %D%/work
FUZZ_FLAGS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_INPUTS = $(lib_libcommon_la_SOURCES) $(report_libreport_la_SOURCES) \
	$(filter-out report/main.c,$(report_heapline_report_SOURCES)) %D%/fuzz.c %D%/fuzz.h
# A libreport.a that has those sanitizers spares a second build, if only the seeds are to run.
FUZZ_LIBRARY =
FUZZ_COMPILED = $(filter-out $(if $(FUZZ_LIBRARY),$(lib_libcommon_la_SOURCES) $(report_libreport_la_SOURCES)),$(FUZZ_INPUTS))
FUZZ_COMMON = $(patsubst %.c,$(FUZZ_DIR)/%.o,$(filter %.c,$(FUZZ_COMPILED))) $(FUZZ_LIBRARY)
FUZZERS = $(FUZZ_TARGETS:%=$(FUZZ_DIR)/fuzz-%)

$(FUZZ_DIR)/%.o: %.c $(filter %.h,$(FUZZ_INPUTS))
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(DEFS) -I. $(AM_CPPFLAGS) $(report_libreport_la_CFLAGS) $(FUZZ_FLAGS) \
		-fsanitize=fuzzer-no-link -c -o $@ $<

$(FUZZERS): $(FUZZ_DIR)/fuzz-%: $(FUZZ_DIR)/%D%/%.o $(FUZZ_COMMON)
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -Wl,--wrap=hl_binary_open -o $@ $^ \
		$(filter-out %.la,$(report_libreport_la_LIBADD))

.PHONY: fuzz
fuzz: all $(FUZZERS)
	$(PYTHON) -B $(srcdir)/%D%/run.py --seconds $(FUZZ_SECONDS) --jobs $(FUZZ_JOBS) $(FUZZERS)

EXTRA_DIST += %D%
