lib_libcore_la_SOURCES += \
	%D%/confine.c %D%/confine.h \
	%D%/exit_guard.c %D%/exit_guard.h \
	%D%/filter.c %D%/filter.h \
	%D%/finish.c %D%/finish.h \
	%D%/helper.c %D%/helper.h \
	%D%/install.c %D%/install.h \
	%D%/keep.c %D%/keep.h \
	%D%/messages.c %D%/messages.h \
	%D%/mode.h \
	%D%/notices.c %D%/notices.h \
	%D%/outputs.c %D%/outputs.h \
	%D%/python.c %D%/python.h \
	%D%/reporter.c %D%/reporter.h \
	%D%/say.c %D%/say.h \
	%D%/start.c %D%/start.h \
	%D%/unrecorded.c %D%/unrecorded.h \
	%D%/children/child_names.c %D%/children/child_names.h \
	%D%/children/children.c %D%/children/children.h \
	%D%/children/environment.c %D%/children/environment.h \
	%D%/children/exec.c %D%/children/exec.h \
	%D%/children/exec_target.c %D%/children/exec_target.h \
	%D%/signals/bus_errors.c %D%/signals/bus_errors.h \
	%D%/signals/masks.c %D%/signals/masks.h \
	%D%/signals/signals.c %D%/signals/signals.h
