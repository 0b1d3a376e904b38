/* sampled.h: the short paths of a sampled profile, for an ordinary block that is not picked. */
#ifndef HL_HOOKS_SAMPLED_H
#define HL_HOOKS_SAMPLED_H

#include "hooks/events.h"

/* Where the calls go that fast.h has no path for: at first to events.h. A call through a pointer takes no
 * more instructions than a direct one, so the other modes pay nothing for these paths. */
extern HL_HIDDEN struct hl_other_paths {
	void *(*alloc)(void *block, size_t requested, const struct hl_hook_frame *hook);
	void (*free)(void *block);
} hl_other_paths;

/* For a sampled profile. Takes the short paths from now on, unless a setting or Python rules them out. */
void hl_sampled_install(void);

#endif
