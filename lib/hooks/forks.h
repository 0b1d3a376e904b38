/* forks.h: the hooks of fork, _Fork and clone. */
#ifndef HL_HOOKS_FORKS_H
#define HL_HOOKS_FORKS_H

#include <stdint.h>

/* Before any call that makes a child. Returns `start_unix_ns` for control/children/children.h. */
uint64_t hl_before_child(void);

/* Around a fork that runs no handlers. `flags` are clone's. hl_after_bare_fork takes what hl_before_bare_fork
 * returned, and passes the fork's result through. */
uint64_t hl_before_bare_fork(long flags);
long hl_after_bare_fork(long result, long flags, uint64_t start_unix_ns);

#endif
