#include "common/format/pool.h"

#include "common/sys/sys.h"

#include <string.h>
#include <unistd.h>

bool hl_pool_read_part(int fd, uint64_t offset, struct hl_pool_part *part)
{
	struct stat status;

	*part = (struct hl_pool_part){ 0 };
	if (HL_SYS(SYS_pread64, fd, part, sizeof *part, offset) != sizeof *part ||
	    memcmp(part->magic, HL_POOL_MAGIC, HL_POOL_MAGIC_SIZE) != 0 || hl_sys_fstat(fd, &status) < 0)
		return false;
	return part->header_size && (part->header_size | part->size) % HL_POOL_ALIGN == 0 &&
	       part->size <= (uint64_t)status.st_size &&
	       hl_pool_part_end(offset, part) <= (uint64_t)status.st_size &&
	       (!part->next || part->next > offset);
}

bool hl_pool_find_member(int fd, uint64_t *offset, struct hl_pool_part *part)
{
	/* A gap is room that a member reserved and could not use. It may be a hole of any size, so SEEK_DATA
	 * skips it. */
	for (long data; (data = HL_SYS(SYS_lseek, fd, *offset, SEEK_DATA)) >= 0;) {
		*offset = (uint64_t)data / HL_POOL_ALIGN * HL_POOL_ALIGN;
		if (!hl_pool_read_part(fd, *offset, part))
			*offset += HL_POOL_ALIGN;
		else if (!part->is_first)
			*offset = hl_pool_part_end(*offset, part);
		else
			return true;
	}
	return false;
}
