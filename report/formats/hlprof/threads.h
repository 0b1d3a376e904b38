/* threads.h: turns the threads, tags and taggings of a profile into a threading. */
#ifndef HL_FORMATS_HLPROF_THREADS_H
#define HL_FORMATS_HLPROF_THREADS_H

#include "report/formats/hlprof/chunks.h"
#include "report/model/profile/threading.h"

struct hl_thread_tables {
	struct hl_table taggings, tags, threads;
};

/* Call after reading the cells, and before the strings. Free the tables after a failure too. */
int hl_threads_read(struct hl_chunk_file *file, struct hl_thread_tables *tables);
void hl_threads_free(struct hl_thread_tables *tables);

/* Fills an empty threading but for its charges, so that a thread's index is its id in the profile. `scopes`
 * gets that of each cell, by the cell's index. */
int hl_threads_take(const struct hl_chunk_file *file, const struct hl_thread_tables *tables,
                    const struct hl_table *strings, const struct hl_table *cells,
                    struct hl_threading *threading, uint32_t *scopes);

#endif
