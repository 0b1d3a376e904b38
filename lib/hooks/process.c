/* The start and the ends of a process. */
#include "base/program.h"
#include "base/sandbox/gate.h"
#include "base/tls.h"
#include "bind/imports.h"
#include "control/finish.h"
#include "control/install.h"
#include "hooks/mmap.h"
#include "hooks/operators.h"
#include "hooks/relatives.h"

#include <stdlib.h>
#include <unistd.h>

typedef __attribute__((noreturn)) void (*exit_function)(int status);

/* Withdraws the hooks of functions that the program does not have, so that a plugin binds to its own. */
static void withdraw_unmatched(void)
{
	const char *names[HL_OPERATOR_COUNT + HL_RARE_RELATIVE_COUNT];
	size_t count = hl_operators_list_unmatched(names);

	count += hl_relatives_list_unmatched(names + count);
	hl_withdraw_exports(hl_symbol_own_object(), &__ehdr_start, names, count);
}

__attribute__((constructor)) static void on_load(void)
{
	hl_gate_start();
	withdraw_unmatched();
	hl_mmap_prepare();
	hl_install();
}

/* The constructors of libraries run before heapline's, and may register exit handlers. */
int __cxa_atexit(void (*handler)(void *, int), void *argument, void *library);

HL_EXPORT int __cxa_atexit(void (*handler)(void *, int), void *argument, void *library)
{
	hl_install_exit_handlers();
	return HL_NEXT(__cxa_atexit)(handler, argument, library);
}

HL_EXPORT int on_exit(void (*handler)(int, void *), void *argument)
{
	hl_install_exit_handlers();
	return HL_NEXT(on_exit)(handler, argument);
}

/* Notices the start of exit where the TLS destructor of control/install.c does not: outside the main thread,
 * on glibc 2.17, and in a constructor that runs before heapline's. */
HL_EXPORT void exit(int status)
{
	hl_install();
	hl_finish_expect();
	((exit_function)hl_symbol_next("exit").address)(status);
}

HL_EXPORT void _exit(int status)
{
	if (hl_has_tls())
		hl_finish(status, false);
	((exit_function)hl_symbol_next("_exit").address)(status);
}

HL_EXPORT void _Exit(int status)
{
	if (hl_has_tls())
		hl_finish(status, false);
	((exit_function)hl_symbol_next("_Exit").address)(status);
}

HL_EXPORT int daemon(int keeps_folder, int keeps_streams)
{
	int (*next)(int, int) = hl_symbol_next("daemon").address;

	hl_install_end_at_fork(true);
	int result = next(keeps_folder, keeps_streams);
	hl_install_end_at_fork(false);
	return result;
}
