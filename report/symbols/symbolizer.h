/* symbolizer.h: turns the stacks of recordings into named stacks. Each address of each binary is looked up
 * once, however many stacks and processes share it. */
#ifndef HL_SYMBOLS_SYMBOLIZER_H
#define HL_SYMBOLS_SYMBOLIZER_H

#include "report/model/recording.h"
#include "report/model/stacks.h"
#include "report/symbols/search.h"

/* Both must outlive it. */
struct hl_symbolizer *hl_symbolizer_new(struct hl_stacks *stacks, const struct hl_search *search);
void hl_symbolizer_free(struct hl_symbolizer *symbolizer);

/* Adds the recording's sites to `details`, moves its history there, and adds a note for each binary that gave
 * no names. A stack starts at the caller of malloc or operator new, and stacks that have the same frames are
 * one site. */
void hl_symbolize(struct hl_symbolizer *symbolizer, struct hl_recording *recording,
                  struct hl_details *details);

#endif
