if BUILD_REPORT
UNIT_TESTS += %D%/names %D%/profile %D%/record %D%/trend %D%/view
endif

tests_unit_report_names_SOURCES = %D%/names.c $(UNIT_MAIN)
tests_unit_report_names_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_names_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_profile_SOURCES = %D%/profile.c $(UNIT_MAIN)
tests_unit_report_profile_CFLAGS = $(UNIT_CFLAGS) $(JANSSON_CFLAGS)
tests_unit_report_profile_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_record_SOURCES = %D%/record.c $(UNIT_MAIN)
tests_unit_report_record_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_record_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_view_SOURCES = %D%/view.c $(UNIT_MAIN)
tests_unit_report_view_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_view_LDADD = report/libreport.la $(CHECK_LIBS)

tests_unit_report_trend_SOURCES = %D%/trend.c $(UNIT_MAIN)
tests_unit_report_trend_CFLAGS = $(UNIT_CFLAGS)
tests_unit_report_trend_LDADD = report/libreport.la $(CHECK_LIBS) -lm
