/* target.h: whether heapline can see into a program. For a script, that depends on its interpreter. */
#ifndef HL_LAUNCHER_TARGET_H
#define HL_LAUNCHER_TARGET_H

#include <limits.h>
#include <stdbool.h>

struct hl_target {
	char path[PATH_MAX];  /* the file that will run, at the end of all #! lines */
	const char *obstacle; /* NULL, or why its heap cannot be seen: "is linked statically" */
	bool rejects_library; /* preloading would break it, or make its loader complain */
};

/* Returns 0, or a negative errno if an interpreter or loader cannot be run. `path` then names it. */
int hl_target_inspect(struct hl_target *target, const char *program);

#endif
