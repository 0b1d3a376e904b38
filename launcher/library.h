/* library.h: finds the libheapline.so that belongs to this launcher: in the build tree, or in an installation
 * that may have been moved. */
#ifndef HL_LAUNCHER_LIBRARY_H
#define HL_LAUNCHER_LIBRARY_H

#include <limits.h>

#define HL_LIBRARY_NAME "libheapline.so"

/* Gives an absolute path that LD_PRELOAD can hold, or ends the launcher with a message. */
void hl_library_find(char path[PATH_MAX]);

#endif
