/* part.h: a part of a pack or of a cache file: one zstd frame with a checksum
 * (docs/reference/pack-format.md). It holds at most a fixed multiple of its own size, so a small file can
 * cost only little time and memory. */
#ifndef HL_FORMATS_PACK_PART_H
#define HL_FORMATS_PACK_PART_H

#include "report/formats/bytes.h"
#include "report/model/pack.h"

#define HL_PART_SIZE_LIMIT ((size_t)2 << 30)
enum { HL_PART_RATIO_LIMIT = 200, HL_SKIPPABLE_MAGIC = 0x184d2a5c };

/* Adds the part to `stored`. False if the content is larger than HL_PART_SIZE_LIMIT. */
bool hl_part_compress(const struct hl_bytes *content, struct hl_bytes *stored);

/* Replaces `content`. Returns NULL, or what is wrong with the part, such as "is cut short". */
const char *hl_part_read(int fd, struct hl_extent extent, struct hl_bytes *content);

#endif
