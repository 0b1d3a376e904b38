/* importer.h: a reader of another tool's files. Each has a folder in formats/, and a row in
 * input/importers.c. */
#ifndef HL_MODEL_IMPORTER_H
#define HL_MODEL_IMPORTER_H

#include "report/model/diagnostics.h"
#include "report/model/stacks.h"

struct hl_process;
struct hl_profile_data;
struct hl_stream;

struct hl_import_wishes {
	bool history, threads;
};

/* What a format may have. heapline's own files have all of it. */
enum hl_capability {
	HL_HAS_CLOCK = 1 << 0,        /* a run time and moments. A file without is a snapshot */
	HL_HAS_STACKS = 1 << 1,       /* a file without has only threads and tags to show */
	HL_HAS_USABLE_SIZES = 1 << 2, /* and not only the requested ones */
};

struct hl_importer {
	const char *name;  /* of the format, as in "heaptrack data" */
	const char *lacks; /* whole sentences, shown with every report and export of such a file */
	/* an export writes this format, so it may replace such a file that is no input */
	bool is_also_written;
	unsigned has;   /* enum hl_capability */
	uint32_t costs; /* HL_COST_BIT of each cost that it has */

	/* `start` is decompressed, is past any BOM, and has a NUL after it. */
	bool (*recognise)(const char *start, size_t size);
	/* Reads the stream, which may be a pipe, and keeps in process->imported what `load` needs. The
	 * process comes as one that exited, with its path, and with pid, rank and RSS unknown (-1). */
	int (*read)(struct hl_stream *stream, struct hl_process *process, struct hl_diagnostics *warnings,
	            struct hl_error *error);
	/* Fills `data`, and may be called any number of times. The data come empty and without histograms. If
	 * threads are wanted and it makes none, all sites go to no thread. */
	void (*load)(const struct hl_process *process, struct hl_profile_data *data,
	             struct hl_import_wishes wishes, struct hl_stacks *stacks);
	/* For a process->imported that is not NULL, also after `read` failed. */
	void (*free)(void *imported);
};

#endif
