/* file.h: an input file whose first bytes have been read, and the names of the files that go with it. */
#ifndef HL_INPUT_FILE_H
#define HL_INPUT_FILE_H

#include "report/formats/record/record.h"

#include <sys/stat.h>

enum hl_input_source {
	HL_INPUT_NAMED,         /* on the command line */
	HL_INPUT_IN_FOLDER,     /* packs and imports are passed over: they may be of the files beside them */
	HL_INPUT_AMONG_RECORDS, /* in a folder without links and profiles, which spares looking for them */
};

enum hl_input_result {
	HL_INPUT_READ,
	HL_INPUT_PACK,    /* its processes were added, if it was named */
	HL_INPUT_SEEN,    /* it is in the run already */
	HL_INPUT_ABSENT,  /* or empty, and with no profile beside it */
	HL_INPUT_FOREIGN, /* of no known format */
	HL_INPUT_INVALID,
};

struct hl_input_file {
	const char *path;
	const char *target; /* where the path's links lead: the run's other files are beside it */
	enum hl_input_source source;
	struct stat status;
	size_t size;
	char content[HL_RECORD_SIZE_LIMIT + 1]; /* the first `size` bytes and a NUL. A record fits whole */
};

/* Fills `status`, `size` and `content`. Returns a descriptor from which the rest can be read, since a pipe
 * cannot be opened again, or a negative errno. */
int hl_input_open(struct hl_input_file *file, struct hl_error *error);
/* As hl_input_open, for a regular file only: opening a pipe could wait for ever. Leaves nothing open. */
bool hl_input_read_regular(struct hl_input_file *file);

/* The path of the record or profile at `path`, with another suffix. To be freed. */
char *hl_input_beside(const char *path, const char *suffix);

#endif
