/* search.h: where binaries and their debug files are looked for. */
#ifndef HL_SYMBOLS_SEARCH_H
#define HL_SYMBOLS_SEARCH_H

#include "report/util/memory.h"

struct hl_search {
	char *sysroot; /* may be NULL */
	HL_ARRAY(char *) debug_dirs;
};

#endif
