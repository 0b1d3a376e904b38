/* trees.h: reads the threads, tags and figures from the JSON of a malloc-tag snapshot. */
#ifndef HL_FORMATS_MTAG_TREES_H
#define HL_FORMATS_MTAG_TREES_H

#include "report/model/profile/threading.h"
#include "report/util/error.h"

#include <jansson.h>

struct hl_mtag_file {
	int pid;
	struct hl_threading *threading; /* its sites have node 0 */
	int64_t wrong_totals;           /* scopes whose stated totals are not the sums of their parts */
};

/* Sets file->threading, also if it fails. */
int hl_mtag_read_trees(json_t *root, const char *path, struct hl_mtag_file *file, struct hl_error *error);

#endif
