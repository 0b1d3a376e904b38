/* find.h: from a name on the command line to the processes that it stands for. */
#ifndef HL_INPUT_FIND_H
#define HL_INPUT_FIND_H

#include "report/model/run.h"

/* Adds the processes of a file and of its run.procs folder, or those of all files in a folder. A file is
 * added once, however often it is reached. What cannot be read goes to run->diagnostics. */
void hl_find_processes(struct hl_run *run, const char *path);

#endif
