/* mode.h: what the hooks do, chosen once for each process. It lies on a page that the kernel wipes in a
 * child, so that even a fork that runs no handlers cannot go on writing to the parent's profile. */
#ifndef HL_BASE_MODE_H
#define HL_BASE_MODE_H

#include "base/lock.h"
#include "common/sys/compiler.h"
#include "common/sys/sys.h"

enum hl_mode { HL_MODE_UNSTARTED, HL_MODE_OFF, HL_MODE_COUNT, HL_MODE_PROFILE };

#ifdef __x86_64__
#define HL_LARGEST_PAGE 4096
#else
#define HL_LARGEST_PAGE 65536
#endif

extern HL_HIDDEN struct hl_current {
	unsigned paths; /* the fast paths that are open: see control/paths.h */
	enum hl_mode mode;
	int pid; /* whose these are; 0 until that is known */
	bool has_finished;
	struct hl_lock finish_lock, confine_lock, start_lock;
} __attribute__((aligned(HL_LARGEST_PAGE))) hl_current;

/* False in a child of vfork, which has its parent's memory, but descriptors and signal actions of its own. */
static inline bool hl_owns_memory(void)
{
	return !hl_current.pid || hl_current.pid == hl_sys_getpid();
}

#endif
