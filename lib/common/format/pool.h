/* pool.h: the layout of a .hlpool file, and a walk over it.
 *
 * A process that will not be able to create files makes a pool beside its record. The children that it forks
 * afterwards keep their profiles there, and are the pool's members. A member's profile is a chain of parts.
 * Each part starts at a multiple of HL_POOL_ALIGN, with a header. There may be gaps between parts. */
#ifndef HL_COMMON_FORMAT_POOL_H
#define HL_COMMON_FORMAT_POOL_H

#include <stdbool.h>
#include <stdint.h>

#define HL_POOL_SUFFIX ".hlpool"
#define HL_POOL_MAGIC "\x89HLPOOL\n"
enum { HL_POOL_MAGIC_SIZE = 8, HL_POOL_ALIGN = 4096 };

struct hl_pool_part {
	char magic[HL_POOL_MAGIC_SIZE];
	uint32_t header_size;  /* where the profile's bytes start */
	uint32_t is_first;     /* 1 in a member's first part */
	uint64_t size;         /* of the profile's bytes in this part */
	uint64_t next;         /* the offset of the member's next part, which is higher; 0 for none */
	uint64_t was_disk_low; /* only at offset 0: 1 if children were refused for lack of disk space */
};

/* False unless a part that lies within the file starts at `offset`. */
bool hl_pool_read_part(int fd, uint64_t offset, struct hl_pool_part *part);

/* Finds the first member that starts at *offset or later, and sets *offset to its first part. */
bool hl_pool_find_member(int fd, uint64_t *offset, struct hl_pool_part *part);

static inline uint64_t hl_pool_part_end(uint64_t offset, const struct hl_pool_part *part)
{
	return offset + part->header_size + part->size;
}

#endif
