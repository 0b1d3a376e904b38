/* The exec family. glibc's members call each other directly, so each needs a hook. */
#include "control/exec.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/compiler.h"
#include "control/children/children.h"
#include "control/children/environment.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* Older headers lack it. */
// NOLINTNEXTLINE(readability-redundant-declaration)
int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags);

/* Calls the next definition of `name`. `file` is the program as the caller names it, and `known_path` the
 * file to be run. Either may be NULL. */
#define RUN(name, file, known_path, ...) \
	__typeof__(name) *next = hl_symbol_next(#name).address; \
	if (!next) \
		return errno = ENOSYS, -1; \
	if (hl_has_tls()) \
		hl_children_before_exec(file); \
	bool is_prepared = hl_has_tls() && hl_exec_prepare(known_path); \
	int result = next(__VA_ARGS__); \
	if (is_prepared) \
		hl_exec_undo(); \
	return result

/* Makes `envp` an environment that tells the next image of the seccomp filters. */
#define PASS_ON_FILTERS(envp) \
	char *copy[hl_environment_copy_size(envp)]; \
	(envp) = hl_environment_with_filters(envp, copy, sizeof copy / sizeof *copy)

static const char *unless_searched(const char *file)
{
	return strchr(file, '/') ? file : NULL;
}

HL_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	PASS_ON_FILTERS(envp);
	RUN(execve, path, path, path, argv, envp);
}

HL_EXPORT int execv(const char *path, char *const argv[])
{
	RUN(execv, path, path, path, argv);
}

HL_EXPORT int execvp(const char *file, char *const argv[])
{
	RUN(execvp, file, unless_searched(file), file, argv);
}

HL_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	PASS_ON_FILTERS(envp);
	RUN(execvpe, file, unless_searched(file), file, argv, envp);
}

HL_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	PASS_ON_FILTERS(envp);
	RUN(fexecve, NULL, NULL, fd, argv, envp);
}

HL_EXPORT int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags)
{
	PASS_ON_FILTERS(envp);
	RUN(execveat, NULL, NULL, folder, path, argv, envp, flags);
}

enum list_form { PLAIN, SEARCHED, WITH_ENVIRONMENT };

/* Bypasses the hooks above: a program may define execv itself, and glibc's execl would not call that. */
static int run_array(enum list_form form, const char *path, char *const argv[], char *const envp[])
{
	if (form == SEARCHED) {
		RUN(execvp, path, unless_searched(path), path, argv);
	}
	PASS_ON_FILTERS(envp);
	RUN(execve, path, path, path, argv, envp);
}

static int run_list(enum list_form form, const char *path, const char *first, va_list rest)
{
	size_t count = 0;
	va_list counting;

	va_copy(counting, rest);
	for (const char *argument = first; argument; argument = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *argv[count + 1];
	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return run_array(form, path, argv, form == WITH_ENVIRONMENT ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(name, form) \
	HL_EXPORT int name(const char *path, const char *first, ...) \
	{ \
		va_list rest; \
		va_start(rest, first); \
		int result = run_list(form, path, first, rest); \
		va_end(rest); \
		return result; \
	}

DEFINE_LIST_FORM(execl, PLAIN)
DEFINE_LIST_FORM(execlp, SEARCHED)
DEFINE_LIST_FORM(execle, WITH_ENVIRONMENT)
