/* forks.h: the hooks of _Fork and clone. */
#ifndef HL_HOOKS_FORKS_H
#define HL_HOOKS_FORKS_H

/* Takes the result of a fork that ran no handlers, and returns it. `flags` are clone's. */
long hl_after_bare_fork(long result, long flags);

#endif
