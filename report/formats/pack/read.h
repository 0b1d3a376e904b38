/* read.h: reads a pack, which is untrusted (docs/reference/pack-format.md). Only its index stays in
 * memory. */
#ifndef HL_FORMATS_PACK_READ_H
#define HL_FORMATS_PACK_READ_H

#include "report/formats/pack/part.h"
#include "report/model/names.h"
#include "report/model/run.h"

#define HL_PACK_MAGIC "HLPACK\r\n"
enum { HL_PACK_VERSION = 1 };
#define HL_PACK_PIPE_LIMIT ((uint64_t)16 << 30)

/* A pack starts and ends with a mark. To zstd it is a skippable frame. */
struct hl_pack_mark {
	uint32_t skippable_magic, skippable_size;
	char magic[8];
	uint64_t version;
	struct hl_extent index; /* all zero in the first mark */
};

struct hl_pack_mark hl_pack_mark(struct hl_extent index);

bool hl_pack_recognise(const char *content, size_t size);

/* Adds the pack's processes and diagnostics to the run, or on failure nothing. `start` has the bytes that
 * were read from `fd` already. */
int hl_pack_read(struct hl_run *run, const char *path, int fd, const struct hl_bytes *start,
                 struct hl_error *error);

/* Replaces `image` with the bytes of a packed process's profile. */
int hl_pack_read_image(const struct hl_process *process, struct hl_bytes *image, struct hl_error *error);
/* As hl_profile_read with a recording, for a process from a pack. */
int hl_pack_read_profile(const struct hl_process *process, struct hl_process *profiled,
                         struct hl_recording *recording, struct hl_error *error);

/* Fills an empty book. */
int hl_pack_read_names(const struct hl_pack *pack, struct hl_strings *strings, struct hl_name_book *book,
                       struct hl_error *error);

#endif
