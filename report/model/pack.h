/* pack.h: a pack that is an input. Its run owns it, and its processes point to it. */
#ifndef HL_MODEL_PACK_H
#define HL_MODEL_PACK_H

#include <stdint.h>
#include <sys/stat.h>

struct hl_extent {
	uint64_t offset, size;
};

struct hl_pack {
	char *path;
	int spool; /* a copy of what came through a pipe; else -1, and the path is opened when needed */
	struct stat status; /* to see that it is still the same file */
	uint64_t serial;    /* no other pack that this process opened has it */
	struct hl_extent names;
};

#endif
