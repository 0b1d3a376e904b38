#include "report/input/rotated.h"

#include "common/sys/sys.h"
#include "report/formats/hlprof/profile.h"
#include "report/util/path.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <unistd.h>

struct rotated_files {
	struct rotated_file {
		char *path;
		uint64_t written_ns;
	} * items;
	size_t count, capacity;
};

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

static int last_written_first(const void *left, const void *right)
{
	const struct rotated_file *a = left, *b = right;

	return a->written_ns != b->written_ns ? HL_COMPARE(b->written_ns, a->written_ns)
	                                      : strverscmp(a->path, b->path);
}

/* The rotated files of `path` that are not empty, the last written first. */
static struct rotated_files list_rotated(const char *path)
{
	struct rotated_files files = { 0 };
	char *folder = hl_path_folder(path);
	DIR *stream = opendir(*folder ? folder : ".");

	for (const struct dirent *entry; stream && (entry = readdir(stream));) {
		if (!is_rotated_name(entry->d_name, hl_path_name(path)))
			continue;
		char *found = hl_format("%s%s", folder, entry->d_name);
		struct stat status;
		if (stat(found, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
			HL_PUSH(files, { found, hl_nanoseconds(status.st_mtim) });
		else
			free(found);
	}
	if (stream)
		closedir(stream);
	free(folder);
	HL_SORT(files, last_written_first);
	return files;
}

static void free_files(struct rotated_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}

char *hl_rotated_newest(const char *path)
{
	struct rotated_files files = list_rotated(path);
	char *newest = files.count ? hl_copy(files.items[0].path) : NULL;

	free_files(&files);
	return newest;
}

bool hl_rotated_find_profile(struct hl_run *run, const char *path, uint64_t start_unix_ns,
                             struct hl_process *process)
{
	struct rotated_files files = list_rotated(path);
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
	free_files(&files);
	return found;
}
