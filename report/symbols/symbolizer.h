/* symbolizer.h: turns the stacks of recordings into named stacks. Each address of each binary is looked up
 * once, however many stacks and processes share it. */
#ifndef HL_SYMBOLS_SYMBOLIZER_H
#define HL_SYMBOLS_SYMBOLIZER_H

#include "report/model/names.h"
#include "report/model/run.h"
#include "report/model/stacks.h"
#include "report/symbols/search.h"

/* `stacks` and `search` must outlive it. */
struct hl_symbolizer *hl_symbolizer_new(struct hl_stacks *stacks, const struct hl_search *search);
void hl_symbolizer_free(struct hl_symbolizer *symbolizer);

/* Adds the recording's sites to its data, and moves its history there. It also adds what
 * the binaries advise and suppress, and a note for each that gave no names. A stack starts at the caller of
 * malloc or operator new, and stacks that have the same frames are one site. */
int hl_symbolize(struct hl_symbolizer *symbolizer, struct hl_recording *recording, const char *path,
                 struct hl_error *error);

/* Puts the names of all processes in the name cache, whichever of them the report goes on to show. */
void hl_symbolizer_remember(struct hl_symbolizer *symbolizer, const struct hl_run *run);

/* Adds all that it takes to name the recording to a book, with the strings of the stacks. */
int hl_symbolizer_collect(struct hl_symbolizer *symbolizer, const struct hl_recording *recording,
                          struct hl_name_book *book, struct hl_error *error);

#endif
