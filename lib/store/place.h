/* place.h: where this process writes. It joins the run that its environment names, or begins a new one.
 * Threads: set up under the start lock, and changed later only under the record lock. */
#ifndef HL_STORE_PLACE_H
#define HL_STORE_PLACE_H

#include "base/compiler.h"
#include "common/run.h"

enum hl_place_kind {
	HL_PLACE_NONE,
	HL_PLACE_STREAM,
	HL_PLACE_NAMED, /* under the name that the user gave, or as a rank's first process */
	HL_PLACE_PROCS, /* under any free name in run.procs */
};

extern HL_HIDDEN struct hl_place {
	struct hl_run run;
	struct hl_identity self;
	enum hl_place_kind kind;
	bool is_root, is_forked;
	bool changed_run;   /* so descendants must be told, as when it began the run */
	bool is_left_out;   /* by a filter. Only a root then has a name, and writes no record there */
	bool is_root_image; /* the root, or a fork of it */
	bool began_run;     /* so descendants have yet to be told of it */
	int name_error;     /* why the run has no files although a name was given; a negative errno */
	int clear_error;    /* why the earlier image's profile is still there */
	int attempt;        /* of the name in run.procs */
	char record[PATH_MAX], profile[PATH_MAX];
} hl_place;

void hl_place_start_image(void);
void hl_place_start_child(void);

/* Another process took the name first. False if there is no other to try. */
bool hl_place_try_next_name(void);

/* Finds a name in run.procs, from `attempt` on, that has neither a record nor a profile. Returns its
 * attempt. */
int hl_place_free_name(int attempt, char record[PATH_MAX], char profile[PATH_MAX]);

/* Where this process's profile waits during exec. */
void hl_place_parked_profile(char path[PATH_MAX]);

bool hl_place_owns(const struct hl_record *record);

/* Whether the record there is that of another process, which is not from an older run. */
bool hl_place_is_taken(void);

#endif
