/* output_folder.h: whether the names of the run's files still mean those files. After chroot, or in a new
 * mount namespace, they mean nothing, or something else. Threads: any may ask. */
#ifndef HL_STORE_OUTPUT_FOLDER_H
#define HL_STORE_OUTPUT_FOLDER_H

#include <stdbool.h>

/* Before a call that may change what names mean. Forked children inherit the note. */
void hl_output_folder_remember(void);

/* False until there is a note. */
bool hl_output_folder_is_lost(void);

/* Whether a descendant that starts now could make no files in run.procs. False until there is a note. */
bool hl_output_folder_bars_new_files(void);

#endif
