UNIT_TESTS += %D%/lib_common %D%/lib_secrets %D%/lib_system_memory %D%/lib_base %D%/lib_unwind %D%/lib_track

tests_unit_lib_common_SOURCES = %D%/lib_common.c $(UNIT_MAIN)
tests_unit_lib_common_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_common_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_secrets_SOURCES = %D%/lib_secrets.c $(UNIT_MAIN)
tests_unit_lib_secrets_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_secrets_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_system_memory_SOURCES = %D%/lib_system_memory.c $(UNIT_MAIN)
tests_unit_lib_system_memory_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_system_memory_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_base_SOURCES = %D%/lib_base.c $(UNIT_MAIN)
tests_unit_lib_base_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_base_LDADD = lib/libcore.la $(CHECK_LIBS) -ldl

UNIT_TESTS += %D%/lib_bpf
tests_unit_lib_bpf_SOURCES = %D%/lib_bpf.c $(UNIT_MAIN)
tests_unit_lib_bpf_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_bpf_LDADD = lib/libcore.la $(CHECK_LIBS)

UNIT_TESTS += %D%/lib_budget
tests_unit_lib_budget_SOURCES = %D%/lib_budget.c $(UNIT_MAIN)
tests_unit_lib_budget_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_budget_LDADD = lib/libcore.la $(CHECK_LIBS)

tests_unit_lib_unwind_SOURCES = %D%/lib_unwind.c $(UNIT_MAIN)
tests_unit_lib_unwind_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_unwind_LDFLAGS = -Wl,-z,max-page-size=0x200000
tests_unit_lib_unwind_LDADD = lib/libcore.la $(CHECK_LIBS) -ldl

tests_unit_lib_track_SOURCES = %D%/lib_track.c $(UNIT_MAIN)
tests_unit_lib_track_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_track_LDADD = lib/libcore.la $(CHECK_LIBS)

UNIT_TESTS += %D%/lib_symbols
tests_unit_lib_symbols_SOURCES = %D%/lib_symbols.c $(UNIT_MAIN)
tests_unit_lib_symbols_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_symbols_LDADD = lib/libcore.la $(CHECK_LIBS)
