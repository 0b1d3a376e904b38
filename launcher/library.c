#include "launcher/library.h"

#include "common/run/names.h"
#include "common/sys/sys.h"
#include "launcher/message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at blanks and colons and expands $LIB, and there is no way to quote. */
#define UNSAFE_IN_PRELOAD " :$"

static bool is_in(const char *folder, const char *relative_path, char path[PATH_MAX])
{
	char *candidate = hl_format("%s/%s" HL_LIBRARY_NAME, folder, relative_path);
	bool found = realpath(candidate, path) && access(path, R_OK) == 0;

	free(candidate);
	return found;
}

static void locate(char path[PATH_MAX])
{
	char folder[PATH_MAX], relative_path[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(relative_path);

	if (!realpath("/proc/self/exe", folder) && !realpath((const char *)getauxval(AT_EXECFN), folder))
		memcpy(folder, "/", sizeof "/");
	*strrchr(folder, '/') = '\0';
	hl_add_relative_path(&text, HL_BINDIR, HL_LIBDIR);
	if (!is_in(folder, "../lib/.libs/", path) && !is_in(folder, relative_path, path) &&
	    !is_in(HL_LIBDIR, "", path))
		hl_die(HL_EXIT_FAILED, "cannot find " HL_LIBRARY_NAME " in %s/%s or in %s", folder,
		       relative_path, HL_LIBDIR);
}

/* Whoever can write to the folder chooses the code that gets loaded. Others may read it, since the program
 * may change its user. */
static bool make_private_folder(const char *folder)
{
	struct stat status;

	if (mkdir(folder, 0700) == 0)
		chmod(folder, 0755);
	return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* The link must outlast every descendant, so it stays. Later runs of this user share it. */
static bool link_under(const char *parent, const char *library, char link[PATH_MAX])
{
	struct hl_strbuf text = hl_strbuf_in(link, PATH_MAX);
	char target[PATH_MAX];

	if (!parent || *parent != '/' || strpbrk(parent, UNSAFE_IN_PRELOAD))
		return false;
	hl_strbuf_format(&text, "%s/heapline-%u-%016lx", parent, geteuid(), hl_hash_string(0, library));
	if (text.cut || !make_private_folder(link))
		return false;
	hl_strbuf_add(&text, "/" HL_LIBRARY_NAME);
	return !text.cut && (symlink(library, link) == 0 || errno == EEXIST) &&
	       hl_sys_read_link(link, target, sizeof target) > 0 && strcmp(target, library) == 0;
}

void hl_library_find(char path[PATH_MAX])
{
	const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", getenv("XDG_RUNTIME_DIR") };
	char library[PATH_MAX];

	locate(path);
	if (!strpbrk(path, UNSAFE_IN_PRELOAD))
		return;
	memcpy(library, path, strlen(path) + 1);
	for (size_t i = 0; i < sizeof parents / sizeof *parents; i++)
		if (link_under(parents[i], library, path))
			return;
	hl_die(HL_EXIT_FAILED, "LD_PRELOAD cannot hold '%s', and no link to it can be made: set TMPDIR",
	       library);
}
