/* output.h: begins a run: names its record, checks that it can be written, removes or moves the earlier run,
 * and tells the library in HEAPLINE_OUTPUT and HEAPLINE_RUN. What is refused ends the launcher, with no file
 * changed.
 */
#ifndef HL_LAUNCHER_OUTPUT_H
#define HL_LAUNCHER_OUTPUT_H

#include "launcher/arguments.h"

/* Under another heapline, drops that run's name. Call it before any setting is changed. */
void hl_output_leave_enclosing_run(void);

/* `program` is the path that the command's first word led to. Without the library nobody would finish a
 * record, so none is begun. */
void hl_output_begin(const struct hl_request *request, const char *program, bool with_library);

/* After a failed exec: removes the record of a program that never started. */
void hl_output_abandon(void);

#endif
