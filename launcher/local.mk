noinst_LTLIBRARIES += %D%/liblauncher.la
launcher_liblauncher_la_SOURCES = \
	%D%/arguments.c %D%/arguments.h \
	%D%/binary.c %D%/binary.h \
	%D%/config_file.c %D%/config_file.h \
	%D%/flags.h \
	%D%/help.c %D%/help.h \
	%D%/library.c %D%/library.h \
	%D%/malt_keys.c %D%/malt_keys.h \
	%D%/message.c %D%/message.h \
	%D%/output.c %D%/output.h \
	%D%/preload.c %D%/preload.h \
	%D%/program.c %D%/program.h \
	%D%/settings.c %D%/settings.h \
	%D%/target.c %D%/target.h
launcher_liblauncher_la_CPPFLAGS = $(AM_CPPFLAGS) $(POPT_CFLAGS) $(INIH_CFLAGS)
launcher_liblauncher_la_LIBADD = lib/libcommon.la $(POPT_LIBS) $(INIH_LIBS)

bin_PROGRAMS += %D%/heapline
launcher_heapline_SOURCES = %D%/main.c
launcher_heapline_LDADD = %D%/liblauncher.la

dist_bashcompletion_DATA = %D%/completion/heapline
dist_zshcompletion_DATA = %D%/completion/_heapline

# The man page's generator runs on the machine that builds, which need not be the one built for.
MANUAL_C_FILES = $(srcdir)/%D%/manual.c $(srcdir)/%D%/help.c \
	$(srcdir)/lib/common/options/lists.c $(srcdir)/lib/common/options/options.c \
	$(srcdir)/lib/common/options/units.c $(srcdir)/lib/common/sys/strbuf.c \
	$(srcdir)/lib/common/sys/sys.c $(srcdir)/lib/common/sys/system_memory.c \
	$(srcdir)/lib/common/sys/lines.c

man/heapline.1: man/heapline.1.in $(MANUAL_C_FILES) %D%/flags.h lib/common/options/options.h config.h
	$(AM_V_GEN)$(MKDIR_P) man %D% && \
	$(CC_FOR_BUILD) -std=gnu11 $(AM_CPPFLAGS) -o %D%/manual $(MANUAL_C_FILES) && \
	%D%/manual '$(VERSION)' <$(srcdir)/man/heapline.1.in >$@.tmp && mv $@.tmp $@

man_MANS += man/heapline.1
CLEANFILES += man/heapline.1 %D%/manual
EXTRA_DIST += man/heapline.1.in %D%/manual.c
