#include "report/util/folder_files.h"

#include "common/sys/sys.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <dirent.h>
#include <string.h>

static int last_written_first(const void *left, const void *right)
{
	const struct hl_listed_file *a = left, *b = right;
	int order = HL_COMPARE(hl_nanoseconds(b->status.st_mtim), hl_nanoseconds(a->status.st_mtim));

	return order ? order : strverscmp(a->path, b->path);
}

struct hl_folder_files hl_folder_files_of(int base, const char *folder, const char *prefix, int stat_flags)
{
	int fd = openat(base, *folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct hl_folder_files files = { 0 };
	struct stat status;

	if (fd < 0)
		return files;
	DIR *stream = fdopendir(fd);
	if (!stream)
		hl_out_of_memory();
	for (const struct dirent *entry; (entry = readdir(stream));)
		if (hl_starts_with(entry->d_name, prefix) &&
		    fstatat(fd, entry->d_name, &status, stat_flags) == 0 && S_ISREG(status.st_mode))
			HL_PUSH(files, { hl_path_join(folder, entry->d_name), status });
	closedir(stream);
	HL_SORT(files, last_written_first);
	return files;
}

void hl_folder_files_free(struct hl_folder_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}
