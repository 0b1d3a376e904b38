#include "report/input/folder.h"

#include "common/run/files.h"
#include "common/run/names.h"
#include "report/input/rotated.h"
#include "report/util/path.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

static int by_kind_and_name(const void *left, const void *right)
{
	const struct hl_folder_entry *a = left, *b = right;

	return a->kind != b->kind ? HL_COMPARE(a->kind, b->kind) : strverscmp(a->path, b->path);
}

/* Sets the entry's kind. False if it cannot be an input. */
static bool classify(const struct dirent *found, struct hl_folder_entry *entry)
{
	struct stat status = { .st_mode = S_IFREG };

	if (found->d_name[0] == '.' || hl_ends_with(found->d_name, HL_DRAFT_SUFFIX) ||
	    (found->d_type != DT_REG && stat(entry->path, &status) != 0))
		return false;
	if (S_ISDIR(status.st_mode)) {
		entry->kind = HL_ENTRY_PROCS;
		return hl_ends_with(found->d_name, HL_PROCS_SUFFIX);
	}
	entry->kind = hl_ends_with(found->d_name, HL_PROFILE_SUFFIX)          ? HL_ENTRY_PROFILE
	              : hl_rotated_name_had(found->d_name, HL_PROFILE_SUFFIX) ? HL_ENTRY_ROTATED_PROFILE
	              : hl_rotated_name_had(found->d_name, ".csv")            ? HL_ENTRY_ROTATED_RECORD
	                                                                      : HL_ENTRY_OTHER;
	return S_ISREG(status.st_mode);
}

struct hl_folder hl_folder_list(struct hl_run *run, const char *path)
{
	struct hl_folder folder = { .source = HL_INPUT_AMONG_RECORDS };
	DIR *stream = opendir(path);

	if (!stream) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FOLDER, path, strerror(errno));
		return folder;
	}
	for (const struct dirent *found; (found = readdir(stream));) {
		struct hl_folder_entry entry = { .path = hl_path_join(path, found->d_name) };
		if (classify(found, &entry)) {
			if (found->d_type != DT_REG || entry.kind != HL_ENTRY_OTHER)
				folder.source = HL_INPUT_IN_FOLDER;
			HL_PUSH(folder, entry);
		} else {
			free(entry.path);
		}
	}
	closedir(stream);
	HL_SORT(folder, by_kind_and_name);
	return folder;
}

void hl_folder_free(struct hl_folder *folder)
{
	for (size_t i = 0; i < folder->count; i++)
		free(folder->items[i].path);
	free(folder->items);
}

bool hl_has_own_suffix(const char *path)
{
	return hl_ends_with(path, ".csv") || hl_ends_with(path, HL_PROFILE_SUFFIX);
}

bool hl_is_failure_in_folder(enum hl_input_result result, const char *path)
{
	if (result == HL_INPUT_ABSENT && access(path, F_OK) != 0) /* a running job removes small files */
		return false;
	return hl_input_failed(result) && (result == HL_INPUT_INVALID || hl_has_own_suffix(path));
}
