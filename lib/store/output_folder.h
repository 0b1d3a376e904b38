/* output_folder.h: whether the paths of the run's files still lead to the output folder. After chroot, or in
 * a new mount namespace, they lead nowhere or elsewhere. Threads: any may ask. */
#ifndef HL_STORE_OUTPUT_FOLDER_H
#define HL_STORE_OUTPUT_FOLDER_H

#include <stdbool.h>

/* Remembers which folder it is. Call it before a call that may change what paths mean. Forked children
 * inherit that. */
void hl_output_folder_remember(void);

/* Always false before the folder is remembered. */
bool hl_output_folder_is_lost(void);

/* Whether a descendant that starts now could make no files in run.procs. Always false before the folder is
 * remembered. */
bool hl_output_folder_bars_new_files(void);

#endif
