UNIT_TESTS += %D%/launcher_binary %D%/launcher_library %D%/launcher_settings

tests_unit_launcher_binary_SOURCES = %D%/launcher_binary.c $(UNIT_MAIN)
tests_unit_launcher_binary_CFLAGS = $(UNIT_CFLAGS)
tests_unit_launcher_binary_LDADD = launcher/liblauncher.la $(CHECK_LIBS)

tests_unit_launcher_library_SOURCES = %D%/launcher_library.c $(UNIT_MAIN)
tests_unit_launcher_library_CFLAGS = $(UNIT_CFLAGS)
tests_unit_launcher_library_LDADD = launcher/liblauncher.la $(CHECK_LIBS)

tests_unit_launcher_settings_SOURCES = %D%/launcher_settings.c $(UNIT_MAIN)
tests_unit_launcher_settings_CFLAGS = $(UNIT_CFLAGS)
tests_unit_launcher_settings_LDADD = launcher/liblauncher.la $(CHECK_LIBS)
