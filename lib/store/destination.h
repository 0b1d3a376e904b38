/* destination.h: where this process writes. It joins the run that its environment names, or begins a new one.
 *
 * A newer run may move this one to run.earlier at any time. `record` and `profile` then point to new strings,
 * and the old ones stay readable. Threads: set up under the start lock; later any. The lock of
 * hl_destination_hold comes after the record's and the profile's. */
#ifndef HL_STORE_DESTINATION_H
#define HL_STORE_DESTINATION_H

#include "base/compiler.h"
#include "common/run/clear.h"

enum hl_destination_kind {
	HL_DESTINATION_NONE,
	HL_DESTINATION_STREAM,
	HL_DESTINATION_NAMED, /* under the name that the user gave, or as a rank's first process */
	HL_DESTINATION_PROCS, /* under any free name in run.procs */
};

extern HL_HIDDEN struct hl_destination {
	struct hl_run_env run;
	struct hl_identity self;
	enum hl_destination_kind kind;
	bool is_root, is_forked;
	bool changed_run;   /* so descendants must be told, as when it began the run */
	bool is_left_out;   /* by a filter. Only a root then has a name, and writes no record there */
	bool is_root_image; /* the root, or a fork of it */
	bool began_run;     /* so descendants have yet to be told of it */
	int name_error;     /* why the run has no files although a name was given; a negative errno */
	int clear_error;    /* why the earlier image's profile is still there */
	int attempt;        /* of the name in run.procs */
	char *record, *profile;
} hl_destination;

/* What is yet to be said about an earlier run, or about a name that was refused. */
extern HL_HIDDEN struct hl_clearing hl_destination_clearing;

/* Both hold the place until hl_destination_end_start, when the first files are there. */
void hl_destination_start_image(void);
void hl_destination_start_child(void);
void hl_destination_end_start(bool has_only_record);

/* Finds where this process's files are now. Call it when a file is not at its name, and then try again. */
void hl_destination_follow(void);

/* These go around creating or replacing a file at the place, so that it lands with the others even if the run
 * is moved meanwhile. They may nest. */
void hl_destination_hold(void);
void hl_destination_release(void);

/* While held: if another run's files are at the name, moves the older of the two runs aside. */
void hl_destination_resolve_rival(void);

/* Another process took the name first. False if there is no other to try. */
bool hl_destination_try_next_name(void);

/* Finds a name in run.procs, from `attempt` on, that has neither a record nor a profile. Returns its
 * attempt. */
int hl_destination_free_name(int attempt, char record[PATH_MAX], char profile[PATH_MAX]);

/* Where this process's profile waits during exec. */
void hl_destination_parked_profile(char path[PATH_MAX]);

bool hl_destination_owns(const struct hl_record *record);

/* Whether the record there is that of another process, which is not from an older run. */
bool hl_destination_has_rival(void);

#endif
