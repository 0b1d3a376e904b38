/* write.h: writes a pack (docs/reference/pack-format.md) from start to end, so it may go to a pipe. Only the
 * index is held in memory. For write errors, see ferror(out). */
#ifndef HL_FORMATS_PACK_WRITE_H
#define HL_FORMATS_PACK_WRITE_H

#include "report/formats/pack/index.h"
#include "report/model/names.h"

#include <stdio.h>

struct hl_pack_writer {
	FILE *out;
	uint64_t written;
	/* of the index. The caller frees its items, whether or not the pack is finished */
	struct hl_bytes entries;
};

struct hl_pack_writer hl_pack_begin(FILE *out);
/* Call it for each process of the run, in order. `profile` is NULL without one. */
int hl_pack_add(struct hl_pack_writer *pack, const struct hl_process *process, const struct hl_bytes *profile,
                struct hl_error *error);
int hl_pack_finish(struct hl_pack_writer *pack, const struct hl_run *run, const struct hl_name_book *names,
                   struct hl_error *error);

#endif
