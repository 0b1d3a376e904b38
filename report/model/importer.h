/* importer.h: a reader of another tool's files. Each is one file in read/, and one row in input/importers.c.
 */
#ifndef HL_MODEL_IMPORTER_H
#define HL_MODEL_IMPORTER_H

#include "report/model/diagnostics.h"
#include "report/model/stacks.h"

struct hl_process;
struct hl_stream;

struct hl_import_wishes {
	bool history, threads;
};

struct hl_importer {
	const char *name;     /* of the format, as in "heaptrack data" */
	const char *lacks;    /* whole sentences, shown with every report and export of such a file */
	bool is_also_written; /* by an export, which may then replace a file that is no input */
	bool is_snapshot;     /* of threads and tags: it has no clock, no peak and no stacks */

	/* `start` is decompressed, is past any BOM, and has a NUL after it. */
	bool (*recognise)(const char *start, size_t size);
	/* Reads the stream, which may be a pipe, and keeps in process->imported what `load` needs. The
	 * process comes as one that exited, with its path, and with pid, rank and RSS unknown (-1). Set its
	 * `unknown` for costs that the file lacks. */
	int (*read)(struct hl_stream *stream, struct hl_process *process, struct hl_diagnostics *warnings,
	            struct hl_error *error);
	/* Fills process->details, any number of times. They come empty, with their `unknown` set and without
	 * histograms. If threads are wished for and it makes none, all sites go to no thread. */
	void (*load)(struct hl_process *process, struct hl_import_wishes wishes, struct hl_stacks *stacks);
	/* For a process->imported that is not NULL, also after `read` failed. */
	void (*free)(void *imported);
};

#endif
