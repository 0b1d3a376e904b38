noinst_LTLIBRARIES += %D%/libcommon.la
lib_libcommon_la_SOURCES = \
	%D%/common/clear.c %D%/common/clear.h \
	%D%/common/files.c %D%/common/files.h \
	%D%/common/job.c %D%/common/job.h \
	%D%/common/names.c %D%/common/names.h \
	%D%/common/options.c %D%/common/options.h \
	%D%/common/process.c %D%/common/process.h \
	%D%/common/profile.h \
	%D%/common/record.c %D%/common/record.h \
	%D%/common/run.c %D%/common/run.h \
	%D%/common/sys.c %D%/common/sys.h \
	%D%/common/text.c %D%/common/text.h \
	%D%/common/units.c %D%/common/units.h
lib_libcommon_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
