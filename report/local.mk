if BUILD_REPORT
noinst_LTLIBRARIES += %D%/libreport.la
bin_PROGRAMS += %D%/heapline-report
dist_man_MANS += man/heapline-report.1
dist_bashcompletion_DATA += %D%/completion/heapline-report
dist_zshcompletion_DATA += %D%/completion/_heapline-report
endif

# All but the command line, for the unit tests too.
report_libreport_la_SOURCES =
include %D%/util/local.mk
include %D%/model/local.mk
include %D%/formats/local.mk
include %D%/input/local.mk
include %D%/symbols/local.mk
include %D%/analyse/local.mk
include %D%/write/local.mk
report_libreport_la_CFLAGS = $(AM_CFLAGS) $(DW_CFLAGS) $(JANSSON_CFLAGS) $(PCRE2_CFLAGS) $(ZLIB_CFLAGS) $(ZSTD_CFLAGS)
report_libreport_la_LIBADD = lib/libcommon.la $(DW_LIBS) $(JANSSON_LIBS) $(PCRE2_LIBS) $(ZLIB_LIBS) $(ZSTD_LIBS) $(IBERTY_LIBS) -lm

report_heapline_report_SOURCES = %D%/main.c %D%/arguments.c %D%/checks.c %D%/help.c \
	%D%/options.c %D%/options.h %D%/watch.c
report_heapline_report_LDADD = %D%/libreport.la
