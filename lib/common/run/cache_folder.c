#include "common/run/cache_folder.h"

#include "common/options/options.h"
#include "common/sys/sys.h"

#include <string.h>

bool hl_cache_folder_find(struct hl_cache_folder *folder, char *const *environment, const char *part)
{
	const char *base = hl_environment_get(environment, "XDG_CACHE_HOME");
	struct hl_strbuf path = HL_TEXT(folder->path);

	folder->home_length = 0;
	if (base && *base == '/') {
		hl_strbuf_add(&path, base);
	} else {
		const char *home = hl_environment_get(environment, "HOME");
		if (!home || *home != '/')
			return false;
		folder->home_length = strlen(home);
		hl_strbuf_format(&path, "%s/.cache", home);
	}
	hl_strbuf_format(&path, "/heapline/%s", part);
	return !path.cut;
}

bool hl_cache_is_private(const struct stat *status)
{
	return status->st_uid == HL_SYS(SYS_geteuid) && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

int hl_cache_folder_open(const struct hl_cache_folder *folder)
{
	int fd = hl_sys_open(folder->path, O_RDONLY | O_DIRECTORY);
	struct stat status;

	if (fd < 0 || (hl_sys_fstat(fd, &status) == 0 && hl_cache_is_private(&status)))
		return fd;
	hl_sys_close(fd);
	return -EACCES;
}

/* Under sudo the cache may be another user's, whom a folder of root's would lock out. So root makes a folder
 * only inside one that root owns or that anybody can write to. */
static bool may_make_folder_in(const struct stat *parent)
{
	return parent->st_uid == 0 || parent->st_mode & S_IWOTH || HL_SYS(SYS_geteuid) != 0;
}

int hl_cache_folder_make(struct hl_cache_folder *folder)
{
	int fd = hl_cache_folder_open(folder);
	struct stat parent = { 0 }, status;

	if (fd != -ENOENT)
		return fd;
	for (size_t end = 1, length = strlen(folder->path); end <= length; end++) {
		char separator = folder->path[end];
		if (separator && separator != '/')
			continue;
		folder->path[end] = '\0';
		int result = hl_sys_stat(folder->path, &status);
		/* A missing home folder, such as that of a service's user, is not created. */
		if (result == -ENOENT && end > folder->home_length && may_make_folder_in(&parent)) {
			HL_SYS(SYS_mkdirat, AT_FDCWD, folder->path, S_IRWXU);
			result = hl_sys_stat(folder->path, &status);
		}
		folder->path[end] = separator;
		if (result < 0)
			return result;
		parent = status;
	}
	return hl_cache_folder_open(folder);
}

bool hl_is_from_distribution(const char *path)
{
	static const char folders[][16] = { "/usr/lib/", "/usr/lib64/", "/usr/libexec/",
		                            "/usr/bin/", "/usr/sbin/",  "/lib/",
		                            "/lib64/",   "/bin/",       "/sbin/" };

	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
		if (hl_starts_with(path, folders[i]))
			return true;
	return false;
}

bool hl_cache_kept_name(struct hl_strbuf *name, const char *path, const char *build_id, uint64_t size,
                        uint64_t mtime_ns)
{
	enum { MOST_DIGITS = 128 };
	size_t digits = strspn(build_id, "0123456789abcdef");

	if (build_id[digits] || digits > MOST_DIGITS || !hl_cache_can_identify(build_id, mtime_ns))
		return false;
	if (digits)
		hl_strbuf_add(name, build_id);
	else
		hl_strbuf_format(name, "%016lx-%lx", hl_hash_string(0, path), mtime_ns);
	hl_strbuf_format(name, "-%lx", size);
	return !name->cut;
}
