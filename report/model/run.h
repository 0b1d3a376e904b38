/* run.h: all the processes that the command line leads to. All zero is an empty run. */
#ifndef HL_MODEL_RUN_H
#define HL_MODEL_RUN_H

#include "report/model/diagnostics.h"
#include "report/model/process.h"

struct hl_run {
	HL_ARRAY(struct hl_process) processes; /* a run's first process comes before its descendants */
	struct hl_diagnostics diagnostics;
	HL_ARRAY(struct hl_pack *) packs;
	bool is_selection;    /* --rank or --pid chose the processes, so the others are not missing */
	struct hl_set images; /* for hl_run_drop_repeated: of the first `images_checked` processes */
	size_t images_checked;
	struct hl_strings input_names;
	struct hl_set inputs;                           /* the files that were read or passed over */
	const char *last_folder, *last_folder_identity; /* a cache: most inputs share a folder */
};

void hl_run_free(struct hl_run *run);

/* Moves the processes and packs of another run here, and copies its diagnostics. */
void hl_run_absorb(struct hl_run *run, struct hl_run *other);
/* Drops the processes added since the last call that the run already has, from a pack or its files. */
void hl_run_drop_repeated(struct hl_run *run);

/* Lists a file as an input, by whatever path it is reached. False if it was listed already. */
bool hl_run_add_input(struct hl_run *run, const char *path);
bool hl_run_has_input(struct hl_run *run, const char *path);
/* The first process that passes the test, or NULL. */
const struct hl_process *hl_run_find(const struct hl_run *run, bool test(const struct hl_process *));

#endif
