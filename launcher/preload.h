/* preload.h: the variables that get the library into the program. */
#ifndef HL_LAUNCHER_PRELOAD_H
#define HL_LAUNCHER_PRELOAD_H

/* Puts `library` first in LD_PRELOAD, in place of any other libheapline.so. NULL only removes those. */
void hl_preload_set(const char *library);

#endif
