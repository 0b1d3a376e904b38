UNIT_TESTS += %D%/common %D%/secrets %D%/system_memory %D%/base %D%/unwind %D%/track

tests_unit_lib_common_SOURCES = %D%/common.c $(UNIT_MAIN)
tests_unit_lib_common_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_common_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_secrets_SOURCES = %D%/secrets.c $(UNIT_MAIN)
tests_unit_lib_secrets_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_secrets_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_system_memory_SOURCES = %D%/system_memory.c $(UNIT_MAIN)
tests_unit_lib_system_memory_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_system_memory_LDADD = lib/libcommon.la $(CHECK_LIBS)

tests_unit_lib_base_SOURCES = %D%/base.c $(UNIT_MAIN)
tests_unit_lib_base_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_base_LDADD = lib/libcore.la $(CHECK_LIBS) -ldl

UNIT_TESTS += %D%/bpf
tests_unit_lib_bpf_SOURCES = %D%/bpf.c $(UNIT_MAIN)
tests_unit_lib_bpf_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_bpf_LDADD = lib/libcore.la $(CHECK_LIBS)

UNIT_TESTS += %D%/quota
tests_unit_lib_quota_SOURCES = %D%/quota.c $(UNIT_MAIN)
tests_unit_lib_quota_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_quota_LDADD = lib/libcore.la $(CHECK_LIBS)

tests_unit_lib_unwind_SOURCES = %D%/unwind.c $(UNIT_MAIN)
tests_unit_lib_unwind_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_unwind_LDFLAGS = -Wl,-z,max-page-size=0x200000
tests_unit_lib_unwind_LDADD = lib/libcore.la $(CHECK_LIBS) -ldl

tests_unit_lib_track_SOURCES = %D%/track.c $(UNIT_MAIN)
tests_unit_lib_track_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_track_LDADD = lib/libcore.la $(CHECK_LIBS)

UNIT_TESTS += %D%/symbols
tests_unit_lib_symbols_SOURCES = %D%/symbols.c $(UNIT_MAIN)
tests_unit_lib_symbols_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_symbols_LDADD = lib/libcore.la $(CHECK_LIBS)

UNIT_TESTS += %D%/detour
tests_unit_lib_detour_SOURCES = %D%/detour.c %D%/detour_samples.h $(UNIT_MAIN)
tests_unit_lib_detour_CFLAGS = $(UNIT_CFLAGS)
tests_unit_lib_detour_LDADD = lib/libcore.la $(CHECK_LIBS)
