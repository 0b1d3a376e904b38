/* lists.h: lists of signals and of ranks, as people write them. Commas or blanks separate the items. */
#ifndef HL_COMMON_OPTIONS_LISTS_H
#define HL_COMMON_OPTIONS_LISTS_H

#include "common/sys/strbuf.h"

/* "SIGUSR1,usr2,15,RTMIN+1". Bit N-1 of the mask stands for signal N. It takes only signals that a handler
 * can catch without harm. Empty, or 0, is none. */
bool hl_parse_signals(const char *string, uint64_t *mask);

/* "USR1". NULL for a real-time signal, and for one that hl_parse_signals refuses. */
const char *hl_signal_name(int number);

/* "1,2-4,6", with at least one rank. */
bool hl_is_rank_list(const char *string);
bool hl_ranks_include(const char *string, int rank);
/* Finds the lowest rank in the list that is at least `from`, and the end of its range. False if there is
 * none. */
bool hl_ranks_next(const char *string, int64_t from, int64_t *first, int64_t *last);

#endif
