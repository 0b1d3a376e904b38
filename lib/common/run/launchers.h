/* launchers.h: the programs that start the ranks of a job, and which of them started this process.
 *
 * Launchers nest, and an inner one leaves the variables of the outer ones in place. So rank, size and the
 * launch's identity all come from one row, the innermost launcher's. No malloc. */
#ifndef HL_COMMON_RUN_LAUNCHERS_H
#define HL_COMMON_RUN_LAUNCHERS_H

#include <stdbool.h>
#include <stdint.h>

struct hl_launcher {
	/* Names of variables. All but `rank` may be NULL. `rank` counts only where `marker` is set too. */
	const char *marker, *rank, *rank_count, *rank_on_host;
	const char *launch_id; /* the same for all ranks of a launch, and for no other launch */
	/* Is tried before launch_id. Returns whether it has made the key unique. */
	bool (*identify)(uint64_t *key, char *const *environment);
	/* The ranks' parent, where that is a daemon with an environment of its own. */
	const char *daemon;
};

/* NULL if the process is not a rank. Reads its ancestors in /proc only if several launchers left
 * variables. */
const struct hl_launcher *hl_launcher_find(char *const *environment);

/* Folds what the ranks of one launch share into `key`. Returns whether that differs between launches. */
bool hl_launcher_identify(const struct hl_launcher *launcher, uint64_t *key, char *const *environment);

/* The number in the variable `name`, or -1 if it holds none. */
int hl_launcher_number(char *const *environment, const char *name);

#endif
