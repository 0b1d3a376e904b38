UNIT_TESTS += %D%/binary %D%/library %D%/settings

tests_unit_launcher_binary_SOURCES = %D%/binary.c $(UNIT_MAIN)
tests_unit_launcher_binary_CFLAGS = $(UNIT_CFLAGS)
tests_unit_launcher_binary_LDADD = launcher/liblauncher.la $(CHECK_LIBS)

tests_unit_launcher_library_SOURCES = %D%/library.c $(UNIT_MAIN)
tests_unit_launcher_library_CFLAGS = $(UNIT_CFLAGS)
tests_unit_launcher_library_LDADD = launcher/liblauncher.la $(CHECK_LIBS)

tests_unit_launcher_settings_SOURCES = %D%/settings.c $(UNIT_MAIN)
tests_unit_launcher_settings_CFLAGS = $(UNIT_CFLAGS)
tests_unit_launcher_settings_LDADD = launcher/liblauncher.la $(CHECK_LIBS)
