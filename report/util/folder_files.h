/* folder_files.h: the regular files in a folder. */
#ifndef HL_UTIL_FOLDER_FILES_H
#define HL_UTIL_FOLDER_FILES_H

#include <stddef.h>
#include <sys/stat.h>

struct hl_folder_files {
	struct hl_listed_file {
		char *path; /* the folder, joined with its name */
		struct stat status;
	} * items;
	size_t count, capacity;
};

/* The files whose names start with `prefix`, the last written first. None if the folder cannot be read.
 * `base` and `stat_flags` are as for fstatat, and an empty `folder` is `base` itself. */
struct hl_folder_files hl_folder_files_of(int base, const char *folder, const char *prefix, int stat_flags);
void hl_folder_files_free(struct hl_folder_files *files);

#endif
