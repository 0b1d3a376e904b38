/* debuginfod.h: debug files from the servers in DEBUGINFOD_URLS, through libdw's client and its cache. */
#ifndef HL_SYMBOLS_DEBUGINFOD_H
#define HL_SYMBOLS_DEBUGINFOD_H

#include <stdbool.h>

bool hl_debuginfod_is_configured(void);
/* Returns a descriptor, or -1. It does nothing unless the user has configured a server. */
int hl_debuginfod_fetch(const char *build_id);

#endif
