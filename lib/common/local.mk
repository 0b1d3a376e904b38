lib_libcommon_la_SOURCES += \
	%D%/format/allocator_entry.h \
	%D%/format/child_entry.h \
	%D%/format/moment.h \
	%D%/format/pool.c %D%/format/pool.h \
	%D%/format/profile.h \
	%D%/format/python.c %D%/format/python.h \
	%D%/format/record.c %D%/format/record.h \
	%D%/format/space.h \
	%D%/format/stack_usage.h \
	%D%/format/trace.h \
	%D%/options/lists.c %D%/options/lists.h \
	%D%/options/options.c %D%/options/options.h \
	%D%/options/settings_text.c %D%/options/settings_text.h \
	%D%/options/spelling.c %D%/options/spelling.h \
	%D%/options/units.c %D%/options/units.h \
	%D%/run/cache_folder.c %D%/run/cache_folder.h \
	%D%/run/clear.c %D%/run/clear.h \
	%D%/run/earlier.c %D%/run/earlier.h \
	%D%/run/exports.c %D%/run/exports.h \
	%D%/run/files.c %D%/run/files.h \
	%D%/run/identity.c %D%/run/identity.h \
	%D%/run/job.c %D%/run/job.h \
	%D%/run/name_lock.c %D%/run/name_lock.h \
	%D%/run/names.c %D%/run/names.h \
	%D%/run/procs.c %D%/run/procs.h \
	%D%/run/prune.c %D%/run/prune.h \
	%D%/run/run_env.c %D%/run/run_env.h \
	%D%/run/saved_process.c %D%/run/saved_process.h \
	%D%/run/saved_run.c %D%/run/saved_run.h \
	%D%/run/secret_names.c %D%/run/secret_names.h \
	%D%/run/secrets.c %D%/run/secrets.h \
	%D%/sys/compiler.h \
	%D%/sys/elf_file.c %D%/sys/elf_file.h \
	%D%/sys/file_id.h \
	%D%/sys/folder.c %D%/sys/folder.h \
	%D%/sys/lines.c %D%/sys/lines.h \
	%D%/sys/process.c %D%/sys/process.h \
	%D%/sys/strbuf.c %D%/sys/strbuf.h \
	%D%/sys/sys.c %D%/sys/sys.h \
	%D%/sys/system_memory.c %D%/sys/system_memory.h
