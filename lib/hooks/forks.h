/* forks.h: the hooks of _Fork and clone. */
#ifndef HL_HOOKS_FORKS_H
#define HL_HOOKS_FORKS_H

/* Around a fork that runs no handlers. `flags` are clone's. The second takes the result, and returns it. */
void hl_before_bare_fork(long flags);
long hl_after_bare_fork(long result, long flags);

#endif
