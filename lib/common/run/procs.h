/* procs.h: surveys, removes or moves one run's files in a run.procs folder, which may hold several runs. It
 * touches only files that heapline wrote. No malloc. One thread at a time. */
#ifndef HL_COMMON_RUN_PROCS_H
#define HL_COMMON_RUN_PROCS_H

#include "common/run/saved_process.h"

struct hl_procs {
	const char *name; /* the record that the folder is beside */
	uint32_t tag;
	bool any_tag;
	/* Selects among the processes with that tag. NULL for all, with their drafts. */
	bool (*includes)(const struct hl_saved_process *process);
};

struct hl_survey {
	unsigned count;
	enum hl_liveness liveness;
	struct hl_saved_process last; /* the process that began last */
	bool last_is_alone;           /* all others had ended by then, and have lower ranks */
};

/* The tags in the folder, up to `capacity` of them. Returns how many it has set. */
int hl_procs_tags(const char *name, uint32_t *tags, int capacity);

struct hl_survey hl_procs_survey(const struct hl_procs *procs);
/* Moves the files to the folder beside the record `to`. NULL removes them. The old folder is removed if that
 * leaves it empty. Returns 0 or a negative errno. */
int hl_procs_move(const struct hl_procs *procs, const char *to);

/* A record does not hold its run's tag. So rank 0 leaves an empty file in the folder, whose name links the
 * run's tag to rank 0's host and pid. */
void hl_procs_mark_launch(const char *name, const struct hl_record *rank_0, uint32_t tag);
void hl_procs_unmark_launch(const char *name, const struct hl_record *rank_0, uint32_t tag);
bool hl_procs_is_launch_of(const char *name, const struct hl_record *rank_0, uint32_t tag);

/* Removes the files of the process whose record has that name. */
void hl_process_files_remove(const char *record);
/* Removes the trace and the files written at exit that lie beside a record. */
void hl_companions_remove(const char *record);

#endif
