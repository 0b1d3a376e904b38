/* folder.h: lists a folder without malloc. Threads: one at a time. The callback may list one further
 * folder. */
#ifndef HL_COMMON_SYS_FOLDER_H
#define HL_COMMON_SYS_FOLDER_H

#include <stddef.h>

/* Called for each entry. `folder` is a descriptor of the folder that is being listed. */
typedef void hl_entry_visit(int folder, const char *name, void *context);

/* Returns 0, or a negative errno if the folder cannot be opened. The callback may overwrite `path`. */
int hl_folder_list(const char *path, hl_entry_visit *visit, void *context);
/* The same, but it stops after `most` entries. */
int hl_folder_list_some(const char *path, unsigned most, hl_entry_visit *visit, void *context);

/* The same for a folder that is open and not yet read, with the caller's buffer. Threads: any. */
void hl_folder_read(int folder, void *buffer, size_t size, unsigned most, hl_entry_visit *visit,
                    void *context);

#endif
