#include "report/util/path.h"

#include "report/util/memory.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *hl_path_folder(const char *path)
{
	return hl_format("%.*s", (int)(hl_path_name(path) - path), path);
}

char *hl_path_join(const char *folder, const char *name)
{
	if (*name == '/' || !*folder)
		return hl_copy(name);
	return hl_format("%s%s%s", folder, hl_ends_with(folder, "/") ? "" : "/", name);
}

char *hl_path_tidy(char *path)
{
	char *end = path;

	for (const char *at = path; *at; at++) {
		bool after_slash = end > path && end[-1] == '/';
		if (!after_slash || (*at != '/' && !hl_starts_with(at, "./")))
			*end++ = *at;
	}
	*end = '\0';
	return path;
}

char *hl_path_drop_detours(char *path)
{
	for (char *dots = path; (dots = strstr(dots, "/../"));) {
		char *slash = memrchr(path, '/', (size_t)(dots - path));
		const char *rest = dots + strlen("/..");
		if (slash && dots - slash == 3 && hl_starts_with(slash, "/..")) /* as in ../../../x */
			slash = NULL;
		dots = slash ? memmove(slash, rest, strlen(rest) + 1) : dots + 1;
	}
	return path;
}

const char *hl_path_below_python_root(const char *file, bool is_standard)
{
	const char *root = strstr(file, "-packages/");

	if (!root && is_standard)
		root = strstr(file, "/python3");
	root = root ? strchr(root + 1, '/') : NULL;
	return root ? root + 1 : NULL;
}

char *hl_path_follow(const char *path)
{
	enum { MAX_LINKS = 40 };
	char *current = hl_copy(path), target[PATH_MAX];

	for (int links = 0; links < MAX_LINKS; links++) {
		ssize_t length = readlink(current, target, sizeof target - 1);
		if (length < 0)
			break;
		target[length] = '\0';
		char *folder = hl_path_folder(current);
		free(current);
		current = hl_path_join(folder, target);
		free(folder);
	}
	return current;
}

char *hl_path_identity(const char *path)
{
	char *folder = hl_path_folder(path);
	struct stat status;
	int failed = stat(*folder ? folder : ".", &status);

	free(folder);
	if (failed)
		return hl_copy(path);
	return hl_format("%jx:%jx:%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
	                 hl_path_name(path));
}

const char *hl_path_source_name(const char *path)
{
	const char *name = hl_path_name(path);

	if (name == path || strcmp(name, "__init__.py") != 0)
		return name;
	const char *slash = memrchr(path, '/', (size_t)(name - 1 - path));
	return slash ? slash + 1 : path;
}
