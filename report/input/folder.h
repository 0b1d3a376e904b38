/* folder.h: lists the files of a folder that may be inputs. */
#ifndef HL_INPUT_FOLDER_H
#define HL_INPUT_FOLDER_H

#include "report/input/input.h"

/* In the order of reading: a record comes first, and brings along its profile and its run.procs. */
enum hl_entry_kind {
	HL_ENTRY_OTHER,
	HL_ENTRY_PROFILE,
	HL_ENTRY_PROCS,
	HL_ENTRY_ROTATED_PROFILE,
	HL_ENTRY_ROTATED_RECORD
};

struct hl_folder {
	struct hl_folder_entry {
		char *path;
		enum hl_entry_kind kind;
	} * items; /* by kind, and then by name */
	size_t count, capacity;
	enum hl_input_source source; /* for reading its files */
};

/* A folder that cannot be read is empty, and gives the run a diagnostic. */
struct hl_folder hl_folder_list(struct hl_run *run, const char *path);
void hl_folder_free(struct hl_folder *folder);

/* Whether the name ends as that of a record or profile does. */
bool hl_has_own_suffix(const char *path);
/* Whether the user should hear that a file in a folder could not be read. A folder may hold anything, so only
 * what looks like heapline's counts. */
bool hl_is_failure_in_folder(enum hl_input_result result, const char *path);

#endif
