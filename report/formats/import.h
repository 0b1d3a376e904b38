/* import.h: makes a process of another tool's file, through the importer that recognises it. */
#ifndef HL_FORMATS_IMPORT_H
#define HL_FORMATS_IMPORT_H

#include "report/formats/stream.h"
#include "report/model/profile/data.h"
#include "report/model/run.h"

/* Ends with NULL. */
extern const struct hl_importer *const hl_importers[];

/* Sets `importer`, to NULL if there is none. It fails for a start that cannot be read or decompressed. */
int hl_import_recognise(struct hl_stream *stream, const struct hl_importer **importer,
                        struct hl_error *error);
int hl_import_read(struct hl_run *run, const struct hl_importer *importer, struct hl_stream *stream,
                   struct hl_process *process, struct hl_error *error);
/* The sites and all else of an imported process. To be freed. */
struct hl_profile_data *hl_import_load(const struct hl_process *process, struct hl_import_wishes wishes,
                                       struct hl_stacks *stacks);

#endif
