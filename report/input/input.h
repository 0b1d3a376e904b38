/* input.h: reads one process from a file of any known format, and from the file that goes with it. */
#ifndef HL_INPUT_INPUT_H
#define HL_INPUT_INPUT_H

#include "report/model/run.h"

enum hl_input_result {
	HL_INPUT_READ,
	HL_INPUT_PACK,    /* its processes were added, if it was named */
	HL_INPUT_SEEN,    /* it is in the run already */
	HL_INPUT_ABSENT,  /* or empty, and with no profile beside it */
	HL_INPUT_FOREIGN, /* of no known format */
	HL_INPUT_INVALID,
};

static inline bool hl_input_failed(enum hl_input_result result)
{
	return result == HL_INPUT_ABSENT || result == HL_INPUT_FOREIGN || result == HL_INPUT_INVALID;
}

enum hl_input_source {
	HL_INPUT_NAMED,
	HL_INPUT_IN_FOLDER,     /* packs and imports are passed over: they may be of the files beside them */
	HL_INPUT_AMONG_RECORDS, /* in a folder without links and profiles, which spares looking for them */
};

/* Fills `process` for HL_INPUT_READ, and `error` if it failed. It claims the files that it recognises,
 * and adds to the run's diagnostics what is wrong with the second file. */
enum hl_input_result hl_input_read(struct hl_run *run, const char *path, enum hl_input_source source,
                                   struct hl_process *process, struct hl_error *error);

/* Whether `path` is a regular file of a known format. */
bool hl_input_is_known(const char *path);
bool hl_input_is_pack(const char *path);

/* The name of a profile or folder that goes with the record or profile at `path`. To be freed. */
char *hl_input_beside(const char *path, const char *suffix);

#endif
