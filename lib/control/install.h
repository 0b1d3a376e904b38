/* install.h: ties the library to the life of the process: fork, exit and the environment of descendants. */
#ifndef HL_CONTROL_INSTALL_H
#define HL_CONTROL_INSTALL_H

#include <stdbool.h>

/* Registers the handlers, once. That takes glibc's locks, so it must not be called from an allocation. */
void hl_install(void);

/* daemon() ends its parent with an _exit inside glibc. While this is set, a fork is that parent's end. */
void hl_install_end_at_fork(bool ends);

/* Exit handlers run in reverse, so heapline's must be registered before any other, to see all that the others
 * free. Acts once, and starts nothing. */
void hl_install_exit_handlers(void);

#endif
