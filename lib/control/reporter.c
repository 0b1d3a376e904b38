#include "control/reporter.h"

#include "base/hidden.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/symbols.h"
#include "common/run/exports.h"
#include "common/run/names.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <string.h>
#include <unistd.h>

#define REPORTER "heapline-report"
enum { MAX_FOLDERS = 128 };

static HL_LARGE_BSS char library_folder[PATH_MAX];
static const char **environment;

/* LD_PRELOAD may name a link to the library. */
static void find_library_folder(void)
{
	const struct link_map *map = hl_symbol_own_object();
	char link[32];

	if (!map)
		return;
	int fd = hl_sys_open(map->l_name, O_PATH);
	if (hl_sys_read_link(HL_SNPRINTF(link, "/proc/self/fd/%d", fd), library_folder, PATH_MAX) <= 0)
		HL_SNPRINTF(library_folder, "%s", map->l_name);
	hl_sys_close(fd);
	*(*library_folder == '/' ? strrchr(library_folder, '/') : library_folder) = '\0';
}

/* Copies the environment, without the variables that would get heapline-report itself profiled. */
static void copy_environment(char *const *entries)
{
	size_t count = 0, size = 0;

	for (; entries[count]; count++)
		size += strlen(entries[count]) + 1;
	environment = hl_memory_map((count + 1) * sizeof *environment + size);
	if (!environment)
		return;
	const char **next = environment;
	for (char *copy = (char *)(environment + count + 1); *entries; entries++) {
		if (hl_starts_with(*entries, "LD_PRELOAD=") || hl_starts_with(*entries, "HEAPLINE_") ||
		    hl_starts_with(*entries, "HEAPPROFILE"))
			continue;
		*next++ = copy;
		copy = mempcpy(copy, *entries, strlen(*entries) + 1);
	}
}

void hl_reporter_prepare(void)
{
	find_library_folder();
	copy_environment(hl_program.environment);
}

/* `path` holds a folder, and gets the program's name added. */
static bool is_in(struct hl_strbuf *path)
{
	hl_strbuf_add(path, hl_ends_with(path->data, "/") ? REPORTER : "/" REPORTER);
	return *path->data == '/' && !path->cut && HL_SYS(SYS_faccessat, AT_FDCWD, path->data, X_OK) == 0;
}

/* Looks for heapline-report relative to the library, but only in the layout of a build or an installation:
 * from a lone copy, ../bin could be anybody's. */
static bool is_with_library(struct hl_strbuf *path)
{
	char relative_path[NAME_MAX];
	struct hl_strbuf text = HL_TEXT(relative_path);

	hl_strbuf_format(path, "%s/", library_folder);
	if (hl_ends_with(path->data, "/lib/.libs/")) {
		hl_strbuf_add(path, "../../report");
		return is_in(path);
	}
	hl_strbuf_add(&text, "/");
	hl_add_relative_path(&text, HL_BINDIR, HL_LIBDIR);
	const char *descent = relative_path;
	while (hl_starts_with(descent, "/../"))
		descent += 3;
	if (!*library_folder || !hl_ends_with(path->data, descent))
		return false;
	hl_add_relative_path(path, HL_LIBDIR, HL_BINDIR);
	return is_in(path);
}

static const char *find_reporter(void)
{
	static HL_LARGE_BSS char path[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(path);

	if (is_with_library(&text))
		return path;
	for (const char *list = hl_environment_get((char *const *)environment, "PATH"); list && *list;) {
		size_t length = strcspn(list, ":");

		text = HL_TEXT(path);
		hl_strbuf_add_bytes(&text, list, length);
		if (length && is_in(&text))
			return path;
		list += length + (list[length] == ':');
	}
	text = HL_TEXT(path);
	hl_strbuf_add(&text, HL_BINDIR);
	return is_in(&text) ? path : NULL;
}

static void list_arguments(const char **next, const char *record, unsigned wanted)
{
	static HL_LARGE_BSS char names[HL_EXPORT_COUNT][NAME_MAX + 32];
	const char *folder = NULL;

	*next++ = REPORTER;
	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		struct hl_strbuf name = HL_TEXT(names[i]);

		if (!(wanted & 1U << i))
			continue;
		hl_strbuf_format(&name, "%s=", hl_exports[i].flag);
		hl_name_beside(&name, record, hl_exports[i].suffix);
		*next++ = names[i];
	}
	for (int i = 0; i < MAX_FOLDERS && (folder = hl_hidden_next_folder(folder)); i++) {
		*next++ = "--debug-dir";
		*next++ = folder;
	}
	*next++ = "--";
	*next++ = record;
	*next = NULL;
}

const struct hl_subprocess *hl_reporter_run(const char *record, unsigned wanted)
{
	static const char *arguments[HL_EXPORT_COUNT + 2 * MAX_FOLDERS + 4];
	static HL_LARGE_BSS char folder[PATH_MAX];
	static struct hl_subprocess child;
	struct hl_strbuf text = HL_TEXT(folder);
	const char *name = hl_path_name(record);

	/* It runs in the record's folder, so that the files it writes do not name that folder. */
	hl_strbuf_add_bytes(&text, record, (size_t)(name - record));
	list_arguments(arguments, name, wanted);
	child.program = find_reporter();
	child.folder = folder;
	child.arguments = arguments;
	child.environment = environment;
	if (child.program)
		hl_subprocess_run(&child);
	return &child;
}
