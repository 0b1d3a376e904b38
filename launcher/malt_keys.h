/* malt_keys.h: MALT's keys that have no setting in heapline. MALT's files still load, and the user is told of
 * each key that asks for something and does not get it. */
#ifndef HL_LAUNCHER_MALT_KEYS_H
#define HL_LAUNCHER_MALT_KEYS_H

#include "common/options/options.h"

/* These have no variable, and their help says why they have no effect. The last has no key. */
extern const struct hl_option hl_malt_keys[];

/* A row of hl_malt_keys, the setting that `key` is a further name for, or NULL. */
const struct hl_option *hl_malt_key_find(const char *key);
/* Notes that the user gave one of hl_malt_keys this value. */
void hl_malt_key_set(const struct hl_option *key, uint64_t value);
/* Warns of the keys that were given, in one line for each reason. */
void hl_malt_keys_warn(void);

#endif
