/* storage_save.h: writes unmapped storage to the profile's file, and replaces a file that was removed.
 * Results are 0 or a negative errno. Threads: hold hl_storage_lock, except for hl_storage_check_file. */
#ifndef HL_STORE_STORAGE_SAVE_H
#define HL_STORE_STORAGE_SAVE_H

#include "store/storage.h"

/* Brings the file up to date. Mapped storage needs nothing. */
int hl_storage_save(void);
/* Writes a copy of the profile to `path`, which must be new. */
int hl_storage_save_copy(const char *path);

/* 0 if the profile's name still leads to its file. -ENOENT if it leads to no file or an empty one, -ESTALE if
 * to another file, -EXDEV if the name is unreachable, and -EBADMSG if the content is lost. */
int hl_storage_check_file(void);
/* As hl_storage_check_file, but writes a new file where that gives -ENOENT. The storage is then unmapped. */
int hl_storage_restore(void);

#endif
