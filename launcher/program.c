#include "launcher/program.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int hl_program_check(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -EACCES;
	return access(path, X_OK) == 0 ? 0 : -errno;
}

static int search(const char *folders, const char *name, char path[PATH_MAX])
{
	int result = -ENOENT;

	do {
		size_t length = strcspn(folders, ":");
		struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX);

		hl_strbuf_add_bytes(&text, folders, length);
		hl_strbuf_format(&text, "%s/%s", length ? "" : ".", name);
		int found = text.cut ? -ENAMETOOLONG : hl_program_check(path);
		if (found == 0)
			return 0;
		if (found == -EACCES && hl_sys_exists(path)) /* not merely a folder that is closed to us */
			result = found;
		folders += length;
	} while (*folders++);
	return result;
}

int hl_program_find(const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH");
	struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX);

	if (!strchr(name, '/'))
		return search(folders ? folders : "/bin:/usr/bin", name, path);
	hl_strbuf_add(&text, name);
	return text.cut ? -ENAMETOOLONG : hl_program_check(path);
}

static bool is_text(const char *path)
{
	char start[128];
	long length = hl_sys_read_file(path, start, sizeof start);

	return length >= 0 && (strlen(start) == (size_t)length || strchr(start, '\n'));
}

int hl_program_exec(const char *path, char *const *command)
{
	execv(path, command);
	int error = errno;
	if (error == ENOEXEC && is_text(path)) {
		execvp(path, command); /* which, unlike a shell, would hand even a binary to /bin/sh */
		error = errno;
	}
	return -error;
}
