/* cache.h: keeps names for when their binary is gone, in a file for each build below XDG_CACHE_HOME. Only
 * builds that pass hl_cache_can_identify may be stored. Any number of reports may use the cache at once.
 * Nothing here fails: without a cache there are just fewer names. */
#ifndef HL_SYMBOLS_CACHE_H
#define HL_SYMBOLS_CACHE_H

#include "report/model/names.h"

enum { HL_CACHE_SIZE_LIMIT = 128 << 20, HL_CACHE_FILE_LIMIT = 4096 };

/* All zero is a cache that was not used yet. */
struct hl_cache {
	bool tried, is_open, is_writable, has_grown;
	int folder;
};

void hl_cache_close(struct hl_cache *cache);
bool hl_cache_is_writable(struct hl_cache *cache);

/* Adds the cached names to `build`, and marks their file as recently used. A damaged file is ignored. */
void hl_cache_load(struct hl_cache *cache, struct hl_build_names *build, struct hl_strings *strings);
/* Adds the names that other reports have stored meanwhile to `build`, and then replaces its file. */
void hl_cache_store(struct hl_cache *cache, struct hl_build_names *build, struct hl_strings *strings);
/* If anything was stored, removes the least recently used files beyond the limits. */
void hl_cache_trim(struct hl_cache *cache);

#endif
