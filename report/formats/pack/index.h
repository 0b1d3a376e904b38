/* index.h: encodes and decodes the processes and diagnostics of a pack (docs/reference/pack-format.md). */
#ifndef HL_FORMATS_PACK_INDEX_H
#define HL_FORMATS_PACK_INDEX_H

#include "report/formats/bytes.h"
#include "report/model/run.h"

enum { HL_PACK_PROCESS_LIMIT = 1 << 20, HL_PACK_DIAGNOSTIC_LIMIT = 1 << 20 };

/* An index is the head, and then an entry for each process of the run. */
void hl_pack_index_add_head(struct hl_bytes *index, const struct hl_run *run, uint64_t names_size);
/* `profile_size` is the size of the part with the process's profile, or 0 without one. */
void hl_pack_index_add_process(struct hl_bytes *index, const struct hl_process *process,
                               uint64_t profile_size);

/* Fills an empty run, and sets pack->names. The profiles and the names must fill `parts` exactly. False if
 * the index is not valid. Free the run either way. */
bool hl_pack_index_decode(const struct hl_bytes *index, struct hl_pack *pack, struct hl_extent parts,
                          struct hl_run *run);

#endif
