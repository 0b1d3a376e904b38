/* loops.h: folds recursion, direct or in cycles, into one turn. */
#ifndef HL_MODEL_PROFILE_LOOPS_H
#define HL_MODEL_PROFILE_LOOPS_H

#include "report/model/profile/recording.h"

enum { HL_LONGEST_LOOP = 32 }; /* frames */

/* Wherever a run of frames comes twice in a row, the stack then has it once. Nodes keep their ids. */
void hl_loops_fold(struct hl_recording *recording);

#endif
