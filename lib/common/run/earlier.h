/* earlier.h: the folder run.earlier, where a run goes that a newer one must not delete.
 *
 * Each run there has a slot: eight hex digits that stand for "run" in the names of its files. The slot is the
 * run's tag, or the next free number if a reused pid has given two runs one tag. A run works out at its start
 * which slot it would get, so that all its processes can find it without being told.
 * No malloc. One thread at a time, with the name's lock. */
#ifndef HL_COMMON_RUN_EARLIER_H
#define HL_COMMON_RUN_EARLIER_H

#include "common/run/run_env.h"

/* Sets run->slots. */
void hl_earlier_choose_slots(struct hl_run_env *run, const struct hl_identity *self);

/* Whether a newer run has moved this one, and if so where. Needs no lock. Usually one system call. */
bool hl_earlier_find(const struct hl_run_env *run, uint32_t *slot);

/* The first slot from `tag` on that holds nothing. */
uint32_t hl_earlier_free_slot(const char *name, uint32_t tag);

/* Renames a process's record and all that heapline wrote beside it. Returns 0 or a negative errno. */
int hl_earlier_move_process(const char *from, char *to);

#endif
