#include "report/input/rotated.h"

#include "common/sys/sys.h"
#include "report/formats/hlprof/profile.h"
#include "report/util/path.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* 0 if there is no such file, or its file system does not tell. glibc has statx only from 2.28 on. */
static uint64_t created_ns(const char *path)
{
	struct statx status;

	if (syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return 0;
	return (uint64_t)status.stx_btime.tv_sec * 1000000000 + status.stx_btime.tv_nsec;
}

/* Whether `entry` is `name` followed by a number or a date. */
static bool is_rotated_name(const char *entry, const char *name)
{
	if (!hl_starts_with(entry, name))
		return false;
	const char *suffix = entry + strlen(name);
	return *suffix && strchr(".-_", *suffix) && isdigit((unsigned char)suffix[1]) &&
	       !hl_ends_with(suffix, ".tmp");
}

bool hl_rotated_name_had(const char *name, const char *suffix)
{
	const char *at = strstr(name, suffix);

	return at && is_rotated_name(at, suffix) && !hl_ends_with(name, suffix);
}

struct hl_folder_files hl_rotated_list(const char *path)
{
	char *folder = hl_path_folder(path);
	struct hl_folder_files files = hl_folder_files_of(AT_FDCWD, folder, hl_path_name(path), 0);
	size_t kept = 0;

	for (size_t i = 0; i < files.count; i++) {
		if (files.items[i].status.st_size && is_rotated_name(files.items[i].path, path))
			files.items[kept++] = files.items[i];
		else
			free(files.items[i].path);
	}
	files.count = kept;
	free(folder);
	return files;
}

bool hl_rotated_find_profile(struct hl_run *run, const char *path, uint64_t start_unix_ns,
                             struct hl_process *process)
{
	struct hl_folder_files files = hl_rotated_list(path);
	uint64_t path_created_ns = created_ns(path);
	bool found = false;

	for (size_t i = 0; i < files.count && !found; i++) {
		const char *rotated = files.items[i].path;
		struct hl_process profiled;
		struct hl_error ignored;
		if (hl_profile_read(rotated, &profiled, NULL, &ignored) < 0)
			continue;
		found = hl_process_same_pid(process, &profiled) &&
		        hl_profile_began_at(&profiled, start_unix_ns);
		/* A renamed file is older than the one that took its name. No process writes to a copy. */
		bool is_copy = path_created_ns && created_ns(rotated) > path_created_ns;
		if (found && !is_copy && profiled.record.allocs >= process->record.allocs) {
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_ROTATED, path, rotated);
			hl_run_add_input(run, rotated);
			hl_profile_apply(process, &profiled);
			continue;
		}
		if (found)
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_PROFILE_COPIED, path, rotated);
		hl_process_free(&profiled);
	}
	hl_folder_files_free(&files);
	return found;
}
