/* rescue.h: where a recorded build may still be after its file was rebuilt, replaced or removed. Like
 * search.h, it only lists paths: whoever opens one checks that the right file is there. */
#ifndef HL_SYMBOLS_RESCUE_H
#define HL_SYMBOLS_RESCUE_H

#include "report/model/recording.h"
#include "report/symbols/search.h"

/* The ways through /proc to the file that a running process has loaded. */
void hl_rescue_from_process(const struct hl_module *module, struct hl_string_list *paths);

/* The copies that the library kept in the user's cache, the fullest first. A copy has a size and a time of
 * its own: only its name says which build it is from, unless it has a build ID. */
void hl_rescue_from_cache(const struct hl_module *module, struct hl_string_list *paths);

#endif
