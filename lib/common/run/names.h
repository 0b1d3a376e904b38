/* names.h: what the files of a run are called.
 *
 *   run.csv, run.hlprof                the first process, or rank 0
 *   run.procs/rank-3.TAG.csv           the first process of another rank
 *   run.procs/rank-3-KEY.TAG.csv       a further first process that claims that rank
 *   run.procs/PROGRAM.PID[-N].TAG.csv  any other process, or an image that exec replaced
 *   run.earlier/TAG.csv, TAG.procs/    a run that a newer one has moved aside; see earlier.h
 *
 * TAG is eight hex digits that all processes of a run share. It keeps runs apart, so that the ranks of a job
 * need no common lock. */
#ifndef HL_COMMON_RUN_NAMES_H
#define HL_COMMON_RUN_NAMES_H

#include "common/run/job.h"

#include <limits.h>

#define HL_PROFILE_SUFFIX ".hlprof"
#define HL_PROCS_SUFFIX ".procs"
#define HL_EARLIER_SUFFIX ".earlier"
/* A hidden profile, put aside before exec in case that fails. */
#define HL_PARKED_SUFFIX ".exec"

struct hl_name_values {
	const char *program, *host;
	int pid, rank;
	const struct hl_slurm_ids *slurm;
};

/* Replaces %p, %r, %h and %e, Slurm's %j, %A, %a and %s, and MALT's %1, %2 and %3. */
void hl_name_expand(struct hl_strbuf *name, const char *pattern, const struct hl_name_values *values);

/* The record's name with `suffix` in place of ".csv", or after it if it ends otherwise. */
void hl_name_beside(struct hl_strbuf *name, const char *record, const char *suffix);
/* The same as a whole path. Returns `path`. */
char *hl_path_beside(char path[PATH_MAX], const char *record, const char *suffix);

/* The name of a file in that slot of the record's run.earlier. */
void hl_name_in_slot(struct hl_strbuf *name, const char *record, uint32_t slot, const char *suffix);
char *hl_path_in_slot(char path[PATH_MAX], const char *record, uint32_t slot, const char *suffix);

/* These add a record's name to the path of a run.procs folder. `attempt` counts from 1. */
void hl_name_add_rank(struct hl_strbuf *folder, int rank, uint32_t tag);
void hl_name_add_taken_rank(struct hl_strbuf *folder, int rank, uint32_t key, uint32_t tag);
void hl_name_add_process(struct hl_strbuf *folder, const char *program, int pid, int attempt, uint32_t tag);

/* Marks are small hidden files in run.procs, by which the processes of a run tell each other, and the report,
 * what has happened. They are removed and moved with the run. */
#define HL_MARK_SUFFIX ".mark"

/* Some descendants made no files, to spare the disk. The second mark says that the warning has been
 * printed. */
#define HL_MARK_LOW_DISK "floor"
#define HL_MARK_LOW_DISK_SAID "floor-said"

/* Adds a mark's name to the path of a run.procs folder. */
static inline void hl_name_add_mark(struct hl_strbuf *folder, const char *mark, uint32_t tag)
{
	hl_strbuf_format(folder, "/.%s.%08x" HL_MARK_SUFFIX, mark, tag);
}

/* Reads the tag in a name of the form *.TAG.EXTENSION. */
bool hl_name_tag(const char *name, uint32_t *tag);

/* The tag of a run that is not an MPI job, from its first process's record. */
uint32_t hl_name_tag_of_root(const char *host, int pid);

/* Adds the relative path from one absolute folder to another, with a slash after each step: "../lib/". */
void hl_add_relative_path(struct hl_strbuf *text, const char *from, const char *to);

#endif
