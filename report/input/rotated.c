#include "report/input/rotated.h"

#include "common/sys/sys.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

static bool is_rotated_suffix(const char *suffix)
{
	return *suffix && strchr(".-_", *suffix) && isdigit((unsigned char)suffix[1]) &&
	       !hl_ends_with(suffix, ".tmp");
}

static bool is_rotated_name(const char *entry, const char *name)
{
	return hl_starts_with(entry, name) && is_rotated_suffix(entry + strlen(name));
}

bool hl_rotated_name_had(const char *name, const char *suffix)
{
	const char *at = strstr(name, suffix);

	return at && is_rotated_name(at, suffix) && !hl_ends_with(name, suffix);
}

static int last_written_first(const void *left, const void *right)
{
	const struct hl_rotated_file *a = left, *b = right;

	return a->written_ns != b->written_ns ? HL_COMPARE(b->written_ns, a->written_ns)
	                                      : strverscmp(a->path, b->path);
}

struct hl_rotated hl_rotated_list(const char *path)
{
	struct hl_rotated files = { 0 };
	char *folder = hl_path_folder(path);
	DIR *stream = opendir(*folder ? folder : ".");
	uint64_t name_created_ns = created_ns(path);

	for (const struct dirent *entry; stream && (entry = readdir(stream));) {
		if (!is_rotated_name(entry->d_name, hl_path_name(path)))
			continue;
		char *found = hl_format("%s%s", folder, entry->d_name);
		struct stat status;
		if (stat(found, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
			HL_PUSH(files, { found, hl_nanoseconds(status.st_mtim),
			                 name_created_ns && created_ns(found) > name_created_ns });
		else
			free(found);
	}
	if (stream)
		closedir(stream);
	free(folder);
	HL_SORT(files, last_written_first);
	return files;
}

void hl_rotated_free(struct hl_rotated *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}
