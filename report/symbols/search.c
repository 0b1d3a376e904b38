#include "report/symbols/search.h"

#include "common/run/cache_folder.h"
#include "report/util/folder_files.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

static int check_folder(const char *option, const char *path, struct hl_error *error)
{
	struct stat status;
	int cause = stat(path, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;

	if (!cause && access(path, X_OK) != 0)
		cause = errno;
	return cause ? HL_FAIL(error, -cause, "cannot use %s %s: %s", option, path, strerror(cause)) : 0;
}

int hl_search_check(const struct hl_search *search, struct hl_error *error)
{
	int result = search->sysroot ? check_folder("--sysroot", search->sysroot, error) : 0;

	for (size_t i = 0; result == 0 && i < search->debug_dirs.count; i++)
		result = check_folder("--debug-dir", search->debug_dirs.items[i], error);
	return result;
}

/* Frees `path`, which may be NULL. */
static void add(struct hl_string_list *paths, char *path)
{
	if (path)
		hl_string_list_add_once(paths, hl_path_tidy(path));
	free(path);
}

static void replace(char **string, char *value)
{
	free(*string);
	*string = value;
}

/* Resolves the links in `path` as after chroot(root), to a path on this machine. NULL for a loop. */
static char *resolve_below(const char *root, const char *path)
{
	enum { MAX_LINKS = 40 };
	size_t root_length = strlen(root);
	char *done = hl_copy(root), *rest = hl_copy(path), target[PATH_MAX];
	int links = 0;

	for (const char *at = rest; *(at += strspn(at, "/"));) {
		size_t length = strcspn(at, "/");
		const char *name = at;
		at += length;
		if (length <= 2 && strncmp(name, "..", length) == 0) {
			char *slash = strrchr(done + root_length, '/');
			if (slash && length == 2)
				*slash = '\0';
			continue;
		}
		char *next = hl_format("%s/%.*s", done, (int)length, name);
		ssize_t size = readlink(next, target, sizeof target - 1);
		if (size <= 0 && strlen(next) < PATH_MAX) {
			replace(&done, next);
			continue;
		}
		free(next);
		if (size <= 0 || ++links > MAX_LINKS) {
			replace(&done, NULL);
			break;
		}
		if (*target == '/')
			done[root_length] = '\0';
		replace(&rest, hl_format("%.*s%s", (int)size, target, at));
		at = rest;
	}
	free(rest);
	return done;
}

/* The part of a tidy path below `folder`, from its slash on, or NULL. */
static const char *part_below(const char *folder, const char *path)
{
	char *prefix = hl_path_tidy(hl_format("%s/", folder));
	const char *part = hl_starts_with(path, prefix) ? path + strlen(prefix) - 1 : NULL;

	free(prefix);
	return part;
}

void hl_search_recorded(const struct hl_search *search, const char *path, struct hl_string_list *paths)
{
	if (search->sysroot)
		add(paths, resolve_below(search->sysroot, path));
	add(paths, hl_copy(path));
}

/* Like add, this and the add_in_* functions free `path`. */
static void add_recorded(const struct hl_search *search, char *path, struct hl_string_list *paths)
{
	hl_search_recorded(search, path, paths);
	free(path);
}

static void add_in_debug_dirs(const struct hl_search *search, char *path, struct hl_string_list *paths)
{
	for (size_t i = 0; i < search->debug_dirs.count; i++)
		add(paths, hl_format("%s/%s", search->debug_dirs.items[i], path));
	free(path);
}

static void add_in_debug_trees(const struct hl_search *search, char *path, struct hl_string_list *paths)
{
	char *installed = hl_format(SYSTEM_DEBUG_DIR "/%s", path);

	/* A debug folder may also be an unpacked debug package. */
	add_in_debug_dirs(search, path, paths);
	add_in_debug_dirs(search, hl_copy(installed), paths);
	add_recorded(search, installed, paths);
}

static void add_by_build_id(const struct hl_search *search, const char *build_id, const char *suffix,
                            struct hl_string_list *paths)
{
	if (strlen(build_id) > 2)
		add_in_debug_trees(search, hl_format(".build-id/%.2s/%s%s", build_id, build_id + 2, suffix),
		                   paths);
}

/* Once a binary is gone, nothing tells whether its debug file is app.dbg, app.sym or app-1.2.debug. */
static void add_namesakes(const char *folder, const char *name, struct hl_string_list *paths)
{
	enum { MAX_NAMESAKES = 1000 };
	size_t stem = strcspn(name, "."), limit = paths->count + MAX_NAMESAKES;
	DIR *listing = stem ? opendir(folder) : NULL;

	if (!listing)
		return;
	for (const struct dirent *entry; paths->count < limit && (entry = readdir(listing));)
		if (strncmp(entry->d_name, name, stem) == 0)
			add(paths, hl_format("%s/%s", folder, entry->d_name));
	closedir(listing);
}

void hl_search_copies(const struct hl_search *search, const char *path, const char *build_id,
                      struct hl_string_list *paths)
{
	add_by_build_id(search, build_id, "", paths);
	add_in_debug_dirs(search, hl_copy(path), paths);
	add_in_debug_dirs(search, hl_copy(hl_path_name(path)), paths);
}

static void add_by_name(const struct hl_search *search, const char *path, const char *link,
                        struct hl_string_list *paths)
{
	char *folder = hl_path_folder(path), *usual = hl_format("%s.debug", hl_path_name(path));
	const char *names[] = { link ? hl_path_name(link) : usual, usual, hl_path_name(path) };

	for (size_t i = 0; i < HL_COUNT_OF(names); i++) {
		add_recorded(search, hl_format("%s%s", folder, names[i]), paths);
		add_recorded(search, hl_format("%s.debug/%s", folder, names[i]), paths);
		add_in_debug_trees(search, hl_format("%s%s", folder, names[i]), paths);
		add_in_debug_dirs(search, hl_copy(names[i]), paths);
	}
	free(usual);
	free(folder);
}

void hl_search_debug_file(const struct hl_search *search, const char *path, const char *build_id,
                          const char *link, struct hl_string_list *paths)
{
	const char *root = search->sysroot ? search->sysroot : "";
	char *real = resolve_below(root, path);

	add_by_build_id(search, build_id, ".debug", paths);
	add_by_name(search, path, link, paths);
	/* A library is loaded through links, and packaged under its real name. */
	if (real && access(real, F_OK) == 0)
		add_by_name(search, real + strlen(root), link, paths);
	free(real);
	hl_search_copies(search, path, build_id, paths);
	for (size_t i = 0; *build_id && i < search->debug_dirs.count; i++)
		add_namesakes(search->debug_dirs.items[i], hl_path_name(path), paths);
}

void hl_search_dwz_file(const struct hl_search *search, const char *debug_file, const char *build_id,
                        const char *link, struct hl_string_list *paths)
{
	char *real = hl_path_follow(debug_file);
	const char *in_sysroot = search->sysroot ? part_below(search->sysroot, real) : NULL;
	const char *installed = part_below(SYSTEM_DEBUG_DIR, link), *in_dwz = strstr(link, ".dwz/");
	char *folder = hl_path_folder(in_sysroot ? in_sysroot : real);

	add_by_build_id(search, build_id, ".debug", paths);
	add_recorded(search, hl_path_join(folder, link), paths);
	add_recorded(search, hl_path_join(folder, hl_path_name(link)), paths);
	add_in_debug_dirs(search, hl_copy(link), paths);
	if (installed || in_dwz)
		add_in_debug_trees(search, hl_copy(installed ? installed : in_dwz), paths);
	add_in_debug_dirs(search, hl_copy(hl_path_name(link)), paths);
	free(folder);
	free(real);
}

void hl_search_process(const struct hl_module *module, struct hl_string_list *paths)
{
	char folder[32], *rest;

	if (module->running_pid <= 0)
		return;
	hl_string_list_add(paths, "/proc/%d/exe", module->running_pid);
	/* The process may be in another mount namespace. */
	hl_string_list_add(paths, "/proc/%d/root/%s", module->running_pid, module->path);
	/* Only root can follow the links in map_files. Each is called START-END. */
	DIR *listing = opendir(HL_SNPRINTF(folder, "/proc/%d/map_files", module->running_pid));
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (strtoull(entry->d_name, &rest, 16) <= module->start && *rest == '-' &&
		    module->start < strtoull(rest + 1, NULL, 16))
			HL_PUSH(*paths, hl_path_join(folder, entry->d_name));
	if (listing)
		closedir(listing);
}

static int largest_first(const void *left, const void *right)
{
	const struct hl_listed_file *a = left, *b = right;

	return HL_COMPARE(b->status.st_size, a->status.st_size);
}

/* A copy is called BUILD-SIZE, perhaps with a suffix. `name` starts with `stem`, which is BUILD-SIZE, or
 * "BUILD-" for any size. */
static bool is_copy(const char *name, const char *stem)
{
	const char *rest = name + strlen(stem);

	if (hl_ends_with(stem, "-"))
		rest += strspn(rest, "0123456789abcdef");
	return !*rest || strcmp(rest, HL_KEPT_SYMBOLS_SUFFIX) == 0;
}

void hl_search_kept_copies(const struct hl_module *module, struct hl_string_list *paths)
{
	struct hl_cache_folder folder;
	char stem[HL_KEPT_NAME_SIZE];
	struct hl_strbuf text = HL_TEXT(stem);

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
	struct hl_folder_files copies = hl_folder_files_of(fd, "", stem, AT_SYMLINK_NOFOLLOW);
	HL_SORT(copies, largest_first);
	for (size_t i = 0; i < copies.count; i++)
		if (is_copy(copies.items[i].path, stem) && hl_cache_is_private(&copies.items[i].status))
			HL_PUSH(*paths, hl_path_join(folder.path, copies.items[i].path));
	hl_folder_files_free(&copies);
	close(fd);
}

bool hl_debuginfod_is_configured(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	return servers && servers[strspn(servers, " ")];
}

int hl_debuginfod_fetch(const char *build_id)
{
	static char *no_folders = "";
	static const Dwfl_Callbacks callbacks = { .debuginfo_path = &no_folders };
	unsigned char bytes[64];
	size_t size = strlen(build_id) / 2;
	char *path = NULL;
	int fd = -1;

	if (!hl_debuginfod_is_configured() || !size || size > sizeof bytes)
		return -1;
	for (size_t i = 0; i < size; i++)
		bytes[i] =
			(unsigned char)strtoul((char[]){ build_id[2 * i], build_id[2 * i + 1], 0 }, NULL, 16);
	/* Given a module with nothing but a build ID, and no folders, libdw can only ask the servers. */
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = session ? dwfl_report_module(session, build_id, 0, 1) : NULL;
	if (module && dwfl_module_report_build_id(module, bytes, size, 0) == 0)
		fd = dwfl_standard_find_debuginfo(module, NULL, build_id, 0, NULL, NULL, 0, &path);
	free(path);
	dwfl_end(session);
	return fd;
}
