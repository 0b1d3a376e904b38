/* input.h: recognises the format of a file, and reads its process with that format's reader. */
#ifndef HL_INPUT_INPUT_H
#define HL_INPUT_INPUT_H

#include "report/input/file.h"
#include "report/model/run.h"

static inline bool hl_input_failed(enum hl_input_result result)
{
	return result == HL_INPUT_ABSENT || result == HL_INPUT_FOREIGN || result == HL_INPUT_INVALID;
}

/* Fills `process` for HL_INPUT_READ, and `error` if it failed. The files that it recognises are listed as
 * inputs of the run. */
enum hl_input_result hl_input_read(struct hl_run *run, const char *path, enum hl_input_source source,
                                   struct hl_process *process, struct hl_error *error);

/* Whether `path` is a regular file of a known format, which an output must not replace. */
bool hl_input_is_known(const char *path);
bool hl_input_is_pack(const char *path);

#endif
