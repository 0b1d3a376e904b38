/* destination.h: where this process writes its record and its profile. destination_start.h chooses that.
 *
 * A newer run may move this run's files to run.earlier at any time. `record` and `profile` then point to new
 * strings, and the old strings stay readable. Threads: any. The lock of hl_destination_hold comes after the
 * locks of the record and the storage. */
#ifndef HL_STORE_DESTINATION_H
#define HL_STORE_DESTINATION_H

#include "common/run/clear.h"
#include "common/sys/compiler.h"

enum hl_destination_kind {
	HL_DESTINATION_NONE,
	HL_DESTINATION_STREAM,
	HL_DESTINATION_NAMED, /* under the name that the user gave, or as a rank's first process */
	HL_DESTINATION_PROCS, /* under any free name in run.procs */
};

extern HL_HIDDEN struct hl_destination {
	struct hl_run_env run;
	struct hl_run_env *home; /* has the files' name: `run`, or a copy with a descendant's own name */
	struct hl_identity self;
	enum hl_destination_kind kind;
	bool is_root, is_forked;
	bool is_root_image; /* the root, or a fork of it that has not called exec */
	bool is_left_out;   /* by a filter. Only a root then has a name, and writes no record there */
	bool began_run, changed_run; /* in either case, `run` must be exported to descendants */
	int name_error;  /* why the run has no files although a name was given; a negative errno */
	int clear_error; /* why the earlier image's profile could not be removed */
	int attempt;     /* the number that makes the name in run.procs unique */
	char *record, *profile;
} hl_destination;

/* What is yet to be said about an earlier run, or about a name that was refused. */
extern HL_HIDDEN struct hl_clearing hl_destination_clearing;

/* After chroot, or in a new mount namespace, the paths lead nowhere or elsewhere. So remember the output
 * folder before such a call. Forked children inherit that. Until then, the two questions are answered with
 * false. */
void hl_destination_remember_folder(void);
bool hl_destination_is_unreachable(void);
/* Whether a descendant that starts now could make no files in run.procs. */
bool hl_destination_bars_new_files(void);

/* Updates the paths if the run was moved. Call it when a file is not at its path, and then try again. */
void hl_destination_follow(void);

/* Call these around creating or replacing a file, so that it ends up with the run's other files even if the
 * run is moved meanwhile. They may nest. */
void hl_destination_hold(void);
void hl_destination_release(void);

/* Whether this process wrote `record`, and whether it wrote the record that is now at the destination. */
bool hl_destination_owns(const struct hl_record *record);
bool hl_destination_has_own_record(void);
/* Whether the record at the destination is another process's, and not left over from an older run. */
bool hl_destination_has_rival(void);
/* While held: if another run's files are at the destination, moves the older of the two runs aside. */
void hl_destination_resolve_rival(void);

/* Finds a name in run.procs, from `attempt` on, that has neither a record nor a profile. Returns its
 * number. */
int hl_destination_free_name(int attempt, char record[PATH_MAX], char profile[PATH_MAX]);
/* For when another process created the file first. False if there is no other name to try. */
bool hl_destination_try_next_name(void);

/* These write a path: of run.procs, of a marker file in it, and of this process's profile during exec. */
struct hl_strbuf hl_destination_procs_folder(char path[PATH_MAX]);
char *hl_destination_marker(char path[PATH_MAX], const char *name);
void hl_destination_parked_profile(char path[PATH_MAX]);

/* The rest is for destination_start.c. A reset leaves the destination held. The release also unlocks the
 * name. */
void hl_destination_reset(void);
void hl_destination_lock_name(const char *name, int patience_ms);
void hl_destination_unlock_name(void);
/* If `run` was moved to run.earlier since it was last looked for, points it there and returns true. */
bool hl_destination_find_moved_run(struct hl_run_env *run);

#endif
