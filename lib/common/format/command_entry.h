/* command_entry.h: the command line in a profile. Its chunk holds bytes: this entry, and room for arguments.
 *
 * It is rewritten in place when the program changes its arguments, so that a wiped secret does not stay in
 * the file. A half-written entry has a wrong checksum. */
#ifndef HL_COMMON_FORMAT_COMMAND_ENTRY_H
#define HL_COMMON_FORMAT_COMMAND_ENTRY_H

#include "common/format/profile.h"

#include <stddef.h>

enum hl_command_flag {
	HL_COMMAND_TITLE = 1 << 0, /* one text that the program wrote in place of its arguments */
	HL_COMMAND_CUT = 1 << 1,
};

struct hl_command_entry {
	uint64_t checksum;
	uint32_t size;    /* of the arguments, each of which ends with a NUL */
	uint32_t flags;   /* enum hl_command_flag */
	char arguments[]; /* then zeroes, to the end of the chunk's bytes */
};

static inline uint64_t hl_command_checksum(const char *arguments, size_t size, uint32_t flags)
{
	uint64_t sum = (uint64_t)flags + 1;

	for (size_t i = 0; i < size; i++)
		sum = hl_checksum_add(sum, (unsigned char)arguments[i]);
	return sum;
}

#endif
