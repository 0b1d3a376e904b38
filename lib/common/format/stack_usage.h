/* stack_usage.h: each thread entry's deepest stack use, in the profile's tables HL_CHUNK_STACK_USAGE and
 * HL_CHUNK_STACK_USAGE_FRAMES. Both have ids without gaps.
 *
 * A thread entry has up to two usage entries, which are overwritten in turn, so one is always whole. A reader
 * skips an entry that was being written: its `bytes` is 0, its frames are not all in the table or name a
 * frame that the profile lacks, or its checksum is wrong. Among a thread entry's whole entries, the one with
 * the most bytes counts. Frames that no entry points at mean nothing. */
#ifndef HL_COMMON_FORMAT_STACK_USAGE_H
#define HL_COMMON_FORMAT_STACK_USAGE_H

#include "common/format/profile.h"

struct hl_stack_usage_entry {
	uint64_t bytes;       /* from the top of the stack to the innermost frame's end */
	uint64_t stack_bytes; /* the stack's size; 0 if it is unknown or has no limit */
	uint64_t time_ns;
	uint64_t checksum;
	uint32_t thread; /* a thread entry */
	int32_t tid;     /* which of the entry's threads it was */
	/* Consecutive ids in one chunk of HL_CHUNK_STACK_USAGE_FRAMES, innermost first. */
	uint32_t first_frame, frame_count;
};

/* An entry's last frame may be a marker, as in any stack. The frames' sizes add up to less than the entry's
 * bytes: the rest is in frames that were cut or have no size, and in thread-local variables. */
struct hl_stack_usage_frame {
	uint32_t frame; /* an id in HL_CHUNK_FRAMES */
	uint32_t bytes; /* with its return address and alloca; 0 if unknown */
};

static inline uint64_t hl_stack_usage_checksum(const struct hl_stack_usage_entry *entry,
                                               const struct hl_stack_usage_frame *frames)
{
	uint64_t sum = hl_checksum_add(hl_checksum_add(0, entry->bytes), entry->frame_count);

	for (uint32_t i = 0; i < entry->frame_count; i++)
		sum = hl_checksum_add(sum, (uint64_t)frames[i].bytes << 32 | frames[i].frame);
	return sum;
}

#endif
