/* ranks.h: which processes make up each rank, and what is wrong with the set of ranks.
 *
 * A rank's children and earlier images have its number too. Within one run they are one rank. */
#ifndef HL_ANALYSE_JOB_RANKS_H
#define HL_ANALYSE_JOB_RANKS_H

#include "report/model/process.h"

/* `all` is sorted with the heaviest first. Adds the heaviest process of each rank to `members`. Warns of
 * missing, unfinished and duplicate ranks, and of mixed jobs or launches. Only a `whole` job can miss
 * ranks. */
void hl_ranks_find(const struct hl_process_list *all, struct hl_process_list *members, bool whole,
                   struct hl_diagnostics *warnings);

#endif
