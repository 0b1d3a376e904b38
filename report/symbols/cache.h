/* cache.h: keeps names for when their binary is gone, in a file for each build below XDG_CACHE_HOME.
 * Any number of reports may use it at once. Nothing here fails: without a cache there are just fewer names.
 */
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

/* Whether the module's identity tells its builds apart for certain. Only such builds may be stored. */
bool hl_cache_takes(const struct hl_module *module);

/* Adds what is kept of the build, and marks that as used. A damaged file is passed over. */
void hl_cache_load(struct hl_cache *cache, struct hl_build_names *build, struct hl_strings *strings);
/* First adds what other reports have stored meanwhile. */
void hl_cache_store(struct hl_cache *cache, struct hl_build_names *build, struct hl_strings *strings);
/* After storing: removes the least recently used files past the limits. */
void hl_cache_trim(struct hl_cache *cache);

#endif
