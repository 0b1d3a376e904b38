/* frames.h: the modules and frames of a profile, checked. */
#ifndef HL_FORMATS_HLPROF_FRAMES_H
#define HL_FORMATS_HLPROF_FRAMES_H

#include "report/formats/hlprof/chunks.h"
#include "report/model/profile/recording.h"

enum { HL_MODULE_LIMIT = 65536, HL_FUNCTION_BYTES_LIMIT = 1 << 30 };

/* Sets the recording's modules and frames. It takes the entries of `frames` over. */
int hl_frames_take(const struct hl_chunk_file *file, struct hl_table *frames, const struct hl_table *modules,
                   const struct hl_table *strings, struct hl_recording *recording);

/* Sets Python's functions, after the frames. */
int hl_functions_take(const struct hl_chunk_file *file, const struct hl_table *functions,
                      const struct hl_table *strings, struct hl_recording *recording);

/* Reads only the modules and frames of a profile, which is far quicker. Free the recording after a failure
 * too. */
int hl_frames_read(const char *path, struct hl_recording *recording, struct hl_error *error);

#endif
