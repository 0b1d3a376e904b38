/* input.h: reads one process from a file of any known format, and from the file that goes with it. */
#ifndef HL_READ_INPUT_H
#define HL_READ_INPUT_H

#include "report/model/run.h"

enum hl_input_result {
	HL_INPUT_READ,
	HL_INPUT_SEEN,    /* it is in the run already */
	HL_INPUT_ABSENT,  /* or empty, and with no profile beside it */
	HL_INPUT_FOREIGN, /* of no known format */
	HL_INPUT_INVALID,
};

/* Fills `process` for HL_INPUT_READ, and `error` for the last three. It claims the files that it recognises,
 * and adds to the run's failures and notes what is wrong with the second file. It adds no process.
 * `alone` says that `path` is no link and has no profile beside it, which spares looking. */
enum hl_input_result hl_input_read(struct hl_run *run, const char *path, bool alone,
                                   struct hl_process *process, struct hl_error *error);

/* Whether `path` is a regular file of a known format. */
bool hl_input_is_known(const char *path);

/* The name of a profile or folder that goes with the record or profile at `path`. To be freed. */
char *hl_input_beside(const char *path, const char *suffix);

#endif
