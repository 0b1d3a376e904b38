/* rotated.h: finds the files that logrotate has renamed or copied, such as run.hlprof.1 and
 * run.hlprof-20261231. */
#ifndef HL_INPUT_ROTATED_H
#define HL_INPUT_ROTATED_H

#include "report/model/run.h"
#include "report/util/folder_files.h"

/* Whether `name` is that of a rotated file, whose name once ended with `suffix`. */
bool hl_rotated_name_had(const char *name, const char *suffix);

/* The rotated files of `path` that are not empty, the last written first. */
struct hl_folder_files hl_rotated_list(const char *path);

/* Looks among the rotated files of the profile `path` for that of `process`, which began at `start_unix_ns`.
 * Returns whether there is one, and then adds a note to the run. A renamed profile becomes the process's. A
 * copy is only named in the note, since its stacks are not the current ones. */
bool hl_rotated_find_profile(struct hl_run *run, const char *path, uint64_t start_unix_ns,
                             struct hl_process *process);

/* Whether the profile began at about that time, as worked out from a record. A pid alone does not tell whose
 * a profile is, since pids are reused. */
static inline bool hl_profile_began_at(const struct hl_process *profiled, uint64_t start_unix_ns)
{
	const int64_t slack_ns = 2000000000; /* file times are coarse */
	int64_t gap_ns = (int64_t)(start_unix_ns - profiled->profile.start_unix_ns);

	return gap_ns > -slack_ns && gap_ns < slack_ns;
}

#endif
