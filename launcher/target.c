#include "launcher/target.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"
#include "launcher/binary.h"
#include "launcher/program.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits. */
enum { MAX_SCRIPT_LINE = 256, MAX_SCRIPT_DEPTH = 5 };

/* Moves on to a script's interpreter. Returns 1 if it did, 0 if this is no script, or a negative errno. */
static int follow_script(struct hl_target *target)
{
	char line[MAX_SCRIPT_LINE + 1], found[PATH_MAX], *rest;

	if (hl_sys_read_file(target->path, line, sizeof line) < 2 || strncmp(line, "#!", 2) != 0)
		return 0;
	line[strcspn(line, "\n")] = '\0';
	const char *interpreter = strtok_r(line + 2, " \t", &rest);
	if (!interpreter)
		return 0;
	HL_SNPRINTF(target->path, "%s", interpreter);
	int result = hl_program_check(interpreter);
	if (result < 0)
		return result;

	const char *argument = strtok_r(NULL, " \t", &rest);
	if (argument && strcmp(argument, "-S") == 0)
		argument = strtok_r(NULL, " \t", &rest);
	if (argument && strcmp(basename(interpreter), "env") == 0 && hl_program_find(argument, found) == 0)
		HL_SNPRINTF(target->path, "%s", found);
	return 1;
}

/* The loader ignores LD_PRELOAD only if exec really changes the process's privileges. */
static const char *privilege_gained(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
		return NULL;
	bool may_change_ids = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
	if (may_change_ids && status.st_mode & S_ISUID && status.st_uid != getuid())
		return "is setuid";
	if (may_change_ids && status.st_mode & S_ISGID && status.st_mode & S_IXGRP &&
	    status.st_gid != getgid())
		return "is setgid";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	return NULL;
}

static const char *reason_to_reject(const struct hl_executable *binary)
{
	if (binary->is_foreign)
		return binary->is_32_bit ? "is a 32-bit program" : "is built for another processor";
	if (strstr(binary->loader, "ld-musl"))
		return "uses musl and not glibc";
	return binary->has_sanitizer ? "is built with a sanitizer" : NULL;
}

static int inspect_binary(struct hl_target *target, const struct hl_executable *binary)
{
	int result = *binary->loader ? hl_program_check(binary->loader) : 0;
	const char *rejection = reason_to_reject(binary);

	if (result < 0) {
		HL_SNPRINTF(target->path, "%s", binary->loader);
	} else if (rejection) {
		target->obstacle = rejection;
		target->rejects_library = true;
	} else if (!binary->is_loader && !*binary->loader) {
		target->obstacle = "is linked statically";
	}
	return result;
}

int hl_target_inspect(struct hl_target *target, const char *program)
{
	struct hl_executable binary;
	int result;

	HL_SNPRINTF(target->path, "%s", program);
	for (int depth = 0; (result = follow_script(target)) > 0; depth++)
		if (depth == MAX_SCRIPT_DEPTH)
			return -ELOOP;
	if (result < 0)
		return result;
	target->obstacle = privilege_gained(target->path);
	target->rejects_library = false;
	return hl_executable_read(&binary, target->path) ? inspect_binary(target, &binary) : 0;
}
