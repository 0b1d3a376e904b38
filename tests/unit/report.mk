if BUILD_REPORT
UNIT_TESTS += %D%/report_names %D%/report_profile %D%/report_record %D%/report_trend %D%/report_view
endif

tests_unit_report_names_SOURCES = %D%/report_names.c $(UNIT_MAIN)
tests_unit_report_names_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_names_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_profile_SOURCES = %D%/report_profile.c $(UNIT_MAIN)
tests_unit_report_profile_CFLAGS = $(UNIT_CFLAGS) $(JANSSON_CFLAGS)
tests_unit_report_profile_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_record_SOURCES = %D%/report_record.c $(UNIT_MAIN)
tests_unit_report_record_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_record_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_view_SOURCES = %D%/report_view.c $(UNIT_MAIN)
tests_unit_report_view_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_view_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_trend_SOURCES = %D%/report_trend.c $(UNIT_MAIN)
tests_unit_report_trend_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_trend_LDADD = report/libreport.la $(CHECK_LIBS) -lm
