/* pool.h: the profiles in a pool, which common/format/pool.h describes. Each has a path of the form
 * POOL#NUMBER, which is no file's. The pool is untrusted, and may still be growing. */
#ifndef HL_FORMATS_HLPROF_POOL_H
#define HL_FORMATS_HLPROF_POOL_H

#include "report/util/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct hl_member_part {
	uint64_t start, size; /* in the profile */
	uint64_t offset;      /* of that start in the pool */
};

struct hl_pool_member {
	bool is_member;
	uint64_t last_header; /* the offset of the last part that is listed, or of the first if none is */
	HL_ARRAY(struct hl_member_part) parts;
};

/* The path of the pool's first member from *offset on, or NULL. Moves *offset past that member's start. */
char *hl_pool_next_member(int fd, const char *pool, uint64_t *offset);

/* Opens a file as open does, or the pool if `path` is a member's. Free member->parts.items afterwards. */
int hl_pool_open(const char *path, struct hl_pool_member *member);

/* Lists the parts that were added since the last call, and returns the profile's size. */
uint64_t hl_pool_refresh(int fd, struct hl_pool_member *member);

/* Turns an offset in the profile into one in the pool. Returns how many bytes lie in a row from there. */
uint64_t hl_pool_locate(const struct hl_pool_member *member, uint64_t *offset);

#endif
