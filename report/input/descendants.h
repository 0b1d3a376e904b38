/* descendants.h: adds the processes that a run's first process started: the files in run.procs, and the
 * members of a pool. run.procs may hold the files of several runs, which the tags in their names tell apart
 * (common/run/names.h). `root_index` is the index of the first process in the run, or HL_NO_ROOT. */
#ifndef HL_INPUT_DESCENDANTS_H
#define HL_INPUT_DESCENDANTS_H

#include "report/model/run.h"

#define HL_NO_ROOT SIZE_MAX

/* Without a root, it takes the newest run. Returns false if the folder has no record or profile. */
bool hl_descendants_add_folder(struct hl_run *run, const char *folder, size_t root_index);
/* Does nothing if there is no such pool. */
void hl_descendants_add_pool(struct hl_run *run, const char *path, size_t root_index);

/* Works out from its file's name which run a process belongs to and whether it began that run or a rank,
 * which a record does not say. Call it just before adding the process. Returns whether it is in run.procs. */
bool hl_descendants_identify(const struct hl_run *run, struct hl_process *process);

/* For two processes with one pid: whether they are the same image, read from two files. */
bool hl_same_image(const struct hl_process *a, const struct hl_process *b);

#endif
