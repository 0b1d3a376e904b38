# Every test program speaks TAP, so that `make check` counts single tests.
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .py
LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_DRIVER = $(TAP_DRIVER)
# The runner needs only the standard library, so it ignores PYTHON* variables and all that is installed.
PY_LOG_COMPILER = $(PYTHON) -I -S -B $(srcdir)/%D%/e2e/tap.py
AM_TESTS_ENVIRONMENT = export HL_BUILD_DIR='$(abs_builddir)' HL_SOURCE_DIR='$(abs_srcdir)' \
	XDG_CACHE_HOME=/dev/null; unset DEBUGINFOD_URLS;

# A unit test is one suite, linked with unit/main.c.
UNIT_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
UNIT_MAIN = %D%/unit/main.c %D%/unit/suite.h
UNIT_TESTS =

include %D%/unit/lib/local.mk
include %D%/unit/launcher/local.mk
include %D%/unit/report/local.mk
include %D%/e2e/local.mk
include %D%/fuzz/local.mk

if HAVE_CHECK
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
# These read their results with heapline-report.
if BUILD_REPORT
TESTS += $(E2E_TESTS)
endif
else
check-local:
	@echo "make check needs Check: install check (apt) or check-devel (dnf), then configure again" >&2; exit 1
endif

EXTRA_DIST += %D%/bench %D%/cross %D%/data %D%/large %D%/packaging %D%/programs

# A folder in EXTRA_DIST brings along what was built in it.
dist-hook:
	cd $(distdir)/%D%/programs && rm -rf */.deps */.dirstamp */.libs */*.la */*.lo */*.o
	rm -rf $(distdir)/$(FUZZ_DIR)

# What the end-to-end tests compile for themselves.
clean-local:
	rm -rf %D%/compiled $(FUZZ_DIR)

.PHONY: bench bench-bounds bench-built-in bench-report bench-scaling bench-sharing
bench: all
	$(PYTHON) -B $(srcdir)/%D%/bench/overhead.py --heapline launcher/heapline $(BENCH_FLAGS)

bench-bounds: all
	$(PYTHON) -B $(srcdir)/%D%/bench/bounds.py launcher/heapline $(BENCH_FLAGS)

bench-built-in: all
	$(PYTHON) -B $(srcdir)/%D%/bench/built_in.py launcher/heapline $(BENCH_FLAGS)

bench-report: all
	$(PYTHON) -B $(srcdir)/%D%/bench/report-scale --build . $(BENCH_FLAGS)

bench-scaling: all dist
	$(PYTHON) -B $(srcdir)/%D%/bench/scaling.py launcher/heapline $(distdir).tar.gz $(BENCH_FLAGS)

bench-sharing: all
	$(PYTHON) -B $(srcdir)/%D%/bench/sharing.py launcher/heapline
