#include "base/hidden.h"

#include "base/settings.h"
#include "common/sys/strbuf.h"

#include <string.h>

static HL_LARGE_BSS char folders[16 << 10]; /* each ends with a slash and a NUL */
static size_t folders_size;

const char *hl_hidden_path(const char *path)
{
	return HL_SETTING(INFO_HIDDEN) ? hl_path_name(path) : path;
}

const char *hl_hidden_next_folder(const char *previous)
{
	const char *next = previous ? previous + strlen(previous) + 1 : folders;

	return next < folders + HL_ACQUIRE(folders_size) ? next : NULL;
}

const char *hl_hidden_module_path(const char *path)
{
	const char *name = hl_hidden_path(path);
	size_t length = (size_t)(name - path);

	if (length == 0 || length >= sizeof folders - folders_size)
		return name;
	for (const char *folder = NULL; (folder = hl_hidden_next_folder(folder));)
		if (strncmp(folder, path, length) == 0 && !folder[length])
			return name;
	memcpy(folders + folders_size, path, length);
	folders[folders_size + length] = '\0';
	HL_PUBLISH(folders_size, folders_size + length + 1);
	return name;
}
