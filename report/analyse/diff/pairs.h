/* pairs.h: which process of the old run each process of the new one is compared with. */
#ifndef HL_ANALYSE_DIFF_PAIRS_H
#define HL_ANALYSE_DIFF_PAIRS_H

#include "report/model/run.h"

/* Returns, to be freed, the counterpart of each process of `new`, or NULL where it has none. */
struct hl_process **hl_pairs_find(const struct hl_run *old, const struct hl_run *new);

#endif
