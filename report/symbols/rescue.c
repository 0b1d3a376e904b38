#include "report/symbols/rescue.h"

#include "common/run/cache_folder.h"
#include "report/util/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Only root can follow these links. */
static void add_mapped_file(const struct hl_module *module, struct hl_string_list *paths)
{
	char *folder = hl_format("/proc/%d/map_files", module->running_pid);
	DIR *listing = opendir(folder);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		char *rest;
		uint64_t start = strtoull(entry->d_name, &rest, 16);
		if (*rest == '-' && start <= module->start && module->start < strtoull(rest + 1, NULL, 16))
			HL_PUSH(*paths, hl_path_join(folder, entry->d_name));
	}
	if (listing)
		closedir(listing);
	free(folder);
}

void hl_rescue_from_process(const struct hl_module *module, struct hl_string_list *paths)
{
	if (module->running_pid <= 0)
		return;
	HL_PUSH(*paths, hl_format("/proc/%d/exe", module->running_pid));
	/* It may have mounts of its own. */
	HL_PUSH(*paths, hl_format("/proc/%d/root/%s", module->running_pid, module->path));
	add_mapped_file(module, paths);
}

struct copy {
	char *path;
	off_t size;
};

static int largest_first(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	return HL_COMPARE(b->size, a->size);
}

/* After `stem`, the name of a copy has the original's size, unless the stem ends with that. */
static bool is_copy(const char *name, const char *stem)
{
	if (!hl_starts_with(name, stem))
		return false;
	const char *rest = name + strlen(stem);
	if (hl_ends_with(stem, "-"))
		rest += strspn(rest, "0123456789abcdef");
	return !*rest || strcmp(rest, HL_KEPT_SYMBOLS_SUFFIX) == 0;
}

void hl_rescue_from_cache(const struct hl_module *module, struct hl_string_list *paths)
{
	struct hl_cache_folder folder;
	char stem[HL_KEPT_NAME_SIZE];
	struct hl_strbuf text = HL_TEXT(stem);
	HL_ARRAY(struct copy) copies = { 0 };

	if (!hl_cache_kept_name(&text, module->path, module->build_id, module->file_size,
	                        module->file_mtime_ns) ||
	    !hl_cache_folder_find(&folder, environ, HL_CACHE_BINARIES))
		return;
	/* Any file with the build ID will do, and the recorded size may be that of the next build. */
	if (*module->build_id)
		strrchr(stem, '-')[1] = '\0';
	int fd = hl_cache_folder_open(&folder);
	if (fd < 0)
		return;
	DIR *listing = fdopendir(fd);
	if (!listing)
		hl_out_of_memory();
	for (const struct dirent *entry; (entry = readdir(listing));) {
		struct stat status;
		if (is_copy(entry->d_name, stem) &&
		    fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    hl_cache_is_private(&status))
			HL_PUSH(copies, { hl_path_join(folder.path, entry->d_name), status.st_size });
	}
	closedir(listing);
	HL_SORT(copies, largest_first);
	for (size_t i = 0; i < copies.count; i++)
		HL_PUSH(*paths, copies.items[i].path);
	free(copies.items);
}
