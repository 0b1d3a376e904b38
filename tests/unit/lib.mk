UNIT_TESTS += %D%/lib_common %D%/lib_base %D%/lib_unwind %D%/lib_track

tests_unit_lib_common_SOURCES = %D%/lib_common.c $(UNIT_MAIN)
tests_unit_lib_common_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_common_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_base_SOURCES = %D%/lib_base.c $(UNIT_MAIN)
tests_unit_lib_base_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_base_LDADD = lib/libcore.la $(CHECK_LIBS) -ldl

tests_unit_lib_unwind_SOURCES = %D%/lib_unwind.c $(UNIT_MAIN)
tests_unit_lib_unwind_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_unwind_LDFLAGS = -Wl,-z,max-page-size=0x200000
tests_unit_lib_unwind_LDADD = lib/libcore.la $(CHECK_LIBS) -ldl

tests_unit_lib_track_SOURCES = %D%/lib_track.c $(UNIT_MAIN)
tests_unit_lib_track_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_track_LDADD = lib/libcore.la $(CHECK_LIBS)

# -rpath makes libtool build a shared object, although it is never installed.
check_LTLIBRARIES = tests/programs/unwind/compare.la
tests_programs_unwind_compare_la_SOURCES = tests/programs/unwind/compare.c
tests_programs_unwind_compare_la_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_programs_unwind_compare_la_LIBADD = lib/libcore.la
tests_programs_unwind_compare_la_LDFLAGS = -module -avoid-version -rpath $(libdir)

E2E_TESTS += \
	tests/e2e/test_allocators.py \
	tests/e2e/test_death.py \
	tests/e2e/test_faults.py \
	tests/e2e/test_hazards.py \
	tests/e2e/test_mappings.py \
	tests/e2e/test_tree.py \
	tests/e2e/test_unwinder.py
