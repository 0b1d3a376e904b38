/* mapped_file.h: asks the kernel what a mapped file is called now. It looks at every mapping of the process.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_PROC_MAPPED_FILE_H
#define HL_BASE_PROC_MAPPED_FILE_H

#include <limits.h>

enum hl_mapped_file { HL_MAPPED_FILE_UNKNOWN, HL_MAPPED_FILE_NAMED, HL_MAPPED_FILE_REMOVED };

/* For the file that is mapped at `address`. */
enum hl_mapped_file hl_mapped_file_path(const void *address, char path[PATH_MAX]);

#endif
